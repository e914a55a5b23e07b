import { ExactNumber, type SourceRecord } from "connector/contracts";
import { z } from "zod";

const TEXT_FORMATS: [source: string, schema: z.ZodType][] = [
  ["z.iso.datetime({ offset: true })", z.iso.datetime({ offset: true })],
  ["z.iso.datetime({ local: true })", z.iso.datetime({ local: true })],
  ["z.iso.date()", z.iso.date()],
];
// An object with more keys than this is taken to be a map, such as one keyed by id.
const MOST_NESTED_FIELDS = 100;

/** The source code of a zod schema that all of these values fit. */
export function zodSource(values: unknown[], indent = ""): string {
  const present = values.filter((value) => value !== null && value !== undefined);
  if (present.length === 0) return "z.unknown().optional()";
  const kinds = [...new Set(present.map(kindOf))];
  const sources = kinds.map((kind) => {
    const ofKind = present.filter((value) => kindOf(value) === kind);
    return SOURCES[kind]?.(ofKind, indent) ?? "z.unknown()";
  });
  const source = sources.length === 1 ? sources[0] : `z.union([${sources.join(", ")}])`;
  return `${source}${values.includes(null) ? ".nullable()" : ""}${values.includes(undefined) ? ".optional()" : ""}`;
}

function kindOf(value: unknown): string {
  if (value instanceof ExactNumber) return "number";
  if (value instanceof Date) return "date";
  return Array.isArray(value) ? "array" : typeof value;
}

const SOURCES: Record<string, (values: unknown[], indent: string) => string> = {
  boolean: () => "z.boolean()",
  bigint: () => "z.bigint()",
  date: () => "z.date()",
  string: (values) =>
    TEXT_FORMATS.find(([, schema]) => values.every((value) => schema.safeParse(value).success))?.[0] ?? "z.string()",
  number(values) {
    const areWhole = values.every((value) => /^-?\d+$/.test(String(value)));
    if (areWhole) return values.every(Number.isSafeInteger) ? "z.int()" : "z.bigint()";
    return values.some((value) => value instanceof ExactNumber) ? "decimal()" : "z.number()";
  },
  array(values, indent) {
    const items = values.flat();
    return `z.array(${items.length > 0 ? zodSource(items, indent) : "z.unknown()"})`;
  },
  object(values, indent) {
    const records = values as SourceRecord[];
    const names = [...new Set(records.flatMap(Object.keys))];
    if (indent && (names.length === 0 || names.length > MOST_NESTED_FIELDS)) return "z.record(z.string(), z.unknown())";
    const members = names.map((name) => {
      const key = /^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name);
      const column = records.map((record) => (Object.hasOwn(record, name) ? record[name] : undefined));
      return `${indent}  ${key}: ${zodSource(column, `${indent}  `)},\n`;
    });
    return `z.object({\n${members.join("")}${indent}})`;
  },
};
