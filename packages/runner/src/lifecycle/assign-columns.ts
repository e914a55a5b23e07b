import {
  type Catalog,
  type Column,
  type ColumnType,
  type DestinationTraits,
  type Field,
  OWN_COLUMN,
} from "connector/contracts";
import { distinctName, fitsName, plainName } from "../table-names.js";

/** Where a field of one type is stored. */
export interface AssignedColumn extends Column {
  field: string;
  /** Someone gave it a type that would change values, so it is no longer written. */
  isRetired?: boolean;
}

/** The columns assigned so far, followed by one for each field that has none for its present type. */
export function assignColumns(
  fields: Field[],
  assigned: AssignedColumn[],
  existing: Catalog | undefined,
  traits: DestinationTraits,
): AssignedColumn[] {
  const all = [...assigned];
  const fieldOf = new Map(all.map(({ name, field }) => [name, field]));
  const known = new Set(all.flatMap(({ field, type, isRetired }) => (isRetired ? [] : `${type} ${field}`)));
  const unassigned = fields.filter(({ name, type }) => !known.has(`${type} ${name}`));
  const missing = traits.missingCharacters?.();
  const storable = (name: string): string => (missing ? name.replace(missing, "_") : name);
  // A field whose name needs no change has the first claim to it.
  const isAltered = ({ name }: Field): number => Number(plainName(name) !== name);
  for (const field of unassigned.toSorted((a, b) => isAltered(a) - isAltered(b))) {
    const isFree = (name: string): boolean =>
      !fieldOf.has(name) &&
      !OWN_COLUMN.test(name) &&
      !traits.reservedNames.includes(name) &&
      fitsName(name, traits) &&
      storable(name) === name &&
      (!existing?.has(name) || holds(existing.get(name), field.type));
    const plain = plainName(field.name);
    const changedType =
      assigned.some((column) => column.field === field.name) || (existing?.has(plain) && !fieldOf.has(plain));
    let name = [plain, ...(changedType ? [`${plain}_${field.type}`] : [])].find(isFree);
    for (let salt = 0; name === undefined || !isFree(name); salt++)
      name = distinctName(storable(plain), `${salt} ${field.name}`, traits);
    fieldOf.set(name, field.name);
    all.push({ field: field.name, type: field.type, name });
  }
  return all;
}

/** An integer column refuses a value that is too wide, so neither width changes one silently. */
export function holds(existing: ColumnType | undefined, wanted: ColumnType): boolean {
  return existing === wanted || (existing?.endsWith("integer") === true && wanted.endsWith("integer"));
}
