import { createHmac } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Layout, ownColumns } from "connector/contracts";
import { pathTouches } from "../privacy/names.js";
import { mergesByHash, type StreamPlan } from "../stream-plan.js";
import type { Contract, Shape, TableState, Terms } from "./state.js";

export function contractOf(plan: StreamPlan): Contract {
  const { strategy, key, cursorKind: kind, cursorField: field, privacy } = plan;
  const { cursor_field, deduplication, column_types, exclude_columns, hash_columns, deletes } = plan.settings;
  const sorted = (paths: string[][] = []): string[][] =>
    paths.map((path) => path.map((name) => name.toLowerCase())).sort();
  const salt = privacy?.hashed.length ? privacy.salt : undefined;
  return {
    strategy,
    key,
    cursor: kind && { kind, field, zone: plan.cursorTime?.zone, format: plan.cursorTime?.format },
    order: plan.order.map(({ field, descending }) => `${field} ${descending ? "desc" : "asc"}`),
    hashedFields: mergesByHash(plan) ? plan.spelling : undefined,
    privacy: {
      excluded: sorted(privacy?.excluded),
      hashed: sorted(privacy?.hashed),
      salt: saltFingerprint(salt),
    },
    settings: { cursor_field, deduplication, column_types, exclude_columns, hash_columns, deletes },
  };
}

export function saltFingerprint(salt: string | undefined): string | undefined {
  return salt && createHmac("sha256", salt).update("\0fingerprint").digest("hex").slice(0, 8);
}

export function termsOf(plan: StreamPlan, layout: Layout): Required<Terms> {
  const { write, key, cursor, marksDeletes } = layout;
  return { shape: { write, key, cursor, marksDeletes }, contract: contractOf(plan) };
}

/** What a table's state says of rows that this plan makes. */
export function madeAs(plan: StreamPlan, layout: Layout): Required<Terms> & Pick<TableState, "fields" | "windowed"> {
  const fields = plan.fields.map(({ name }) => name);
  return { ...termsOf(plan, layout), fields, windowed: plan.cursorKind === "window" };
}

/** How the terms of a run differ from those that rows were `made` under. */
export interface Comparison {
  /** Changes under which old and new rows would not agree, in words. */
  conflicts: string[];
  /** Whether the stored position means nothing to the run's cursor, so that it must read from the start. */
  losesPosition: boolean;
}

export function compareTerms(made: Terms & { windowed?: boolean }, wanted: Required<Terms>): Comparison {
  const losesPosition = !sameCursor(made, wanted);
  const [before, after] = [made.contract, wanted.contract];
  const conflicts: string[] = [];
  if (!sameShape(made.shape, wanted.shape))
    conflicts.push(`its rows are ${describeShape(made.shape)}, but are now to be ${describeShape(wanted.shape)}`);
  else if (before && before.strategy !== "full_refresh" && after.strategy === "full_refresh")
    conflicts.push(`it is ${before.strategy}, and full_refresh would drop the rows that the source no longer has`);
  else if (before && !sameOrder(made, wanted))
    conflicts.push(`order_by was ${list(before.order)}, and is now ${list(after.order)}`);
  else if (losesPosition && wanted.shape.write === "append" && after.strategy !== "full_refresh")
    conflicts.push("its cursor has changed, and reading from the start would append its rows again");
  if (made.shape.marksDeletes && !wanted.shape.marksDeletes)
    conflicts.push("it keeps deleted keys as marked rows, and deletes is now remove");
  if (before) conflicts.push(...privacyConflicts(before.privacy, wanted), ...hashConflicts(before, after));
  return { conflicts, losesPosition };
}

function sameShape(a: Shape, b: Shape): boolean {
  const key = ({ write, key }: Shape): string => (write === "append" ? "" : `${key.map(({ name }) => name).sort()}`);
  return a.write === b.write && key(a) === key(b);
}

function sameCursor({ shape, contract, windowed }: Terms & { windowed?: boolean }, wanted: Required<Terms>): boolean {
  const { cursor } = wanted.contract;
  if (shape.cursor?.name !== wanted.shape.cursor?.name && (cursor || (!contract && shape.cursor))) return false;
  if (!contract) return windowed === undefined || windowed === (cursor?.kind === "window");
  return (["kind", "field", "zone", "format"] as const).every((part) => contract.cursor?.[part] === cursor?.[part]);
}

/** Naming the cursor in `order_by` only spells out the default. */
function sameOrder(made: Terms, wanted: Terms): boolean {
  const [before = [], after = []] = [made.contract?.order, wanted.contract?.order];
  const byCursor = [`${wanted.contract?.cursor?.field} desc`];
  return isDeepStrictEqual(before.length > 0 ? before : byCursor, after.length > 0 ? after : byCursor);
}

function hashConflicts(before: Contract, after: Contract): string[] {
  const types = new Map(before.hashedFields?.map(({ name, type }) => [name, type]));
  return (after.hashedFields ?? [])
    .filter(({ name, type }) => (types.get(name) ?? type) !== type)
    .map(({ name, type }) => `${name} changed from ${types.get(name)} to ${type}, which may change each record's hash`);
}

function privacyConflicts(before: Contract["privacy"], { shape, contract }: Required<Terms>): string[] {
  const after = contract.privacy;
  // A field that comes back is only a new column, unless it changes the hash that identifies the record.
  const byHash = shape.write === "merge" && shape.key.length === 0;
  const changes: [string[][], string][] = [
    [lacking(after.excluded, before.excluded), "is now excluded, but its rows hold it"],
    [byHash ? lacking(before.excluded, after.excluded) : [], "is no longer excluded, which changes each record's hash"],
    [lacking(after.hashed, before.hashed), "is now hashed, but its rows hold it in clear"],
    [lacking(before.hashed, [...after.hashed, ...after.excluded]), "is no longer hashed, but its rows hold hashes"],
  ];
  return [
    ...changes.flatMap(([paths, what]) => paths.map((path) => `${path.join(".")} ${what}`)),
    ...(changesSalt(before, after) ? ["its rows were hashed with another hash_salt"] : []),
  ];
}

const lacking = (paths: string[][], others: string[][]): string[][] =>
  paths.filter((path) => !others.some((other) => isDeepStrictEqual(path, other)));

const changesSalt = (before: Contract["privacy"], after: Contract["privacy"]): boolean =>
  before.hashed.length > 0 && after.hashed.length > 0 && before.salt !== after.salt;

/** The paths whose stored values are not what the `wanted` privacy settings would have stored. */
export function stalePaths({ contract: made }: Terms, { contract: { privacy: after } }: Required<Terms>): string[][] {
  const before = made?.privacy ?? after;
  const rehashed = changesSalt(before, after) ? after.hashed : lacking(after.hashed, before.hashed);
  return [...lacking(after.excluded, before.excluded), ...rehashed, ...lacking(before.hashed, after.hashed)];
}

/** Whether rows of the table can be matched with those of a rebuild. */
export function keepsKey(table: TableState, wanted: Required<Terms>): boolean {
  const stale = stalePaths(table, wanted);
  const isRehashed = wanted.contract.key.some((field) => stale.some((path) => pathTouches(path, field)));
  return sameShape(table.shape, wanted.shape) && table.damage?.keepsKey !== false && !isRehashed;
}

/** The columns whose old values a rebuild must not leave behind. */
export function columnsToBlank(table: TableState, wanted: Required<Terms>, layout: Layout): string[] {
  const stale = stalePaths(table, wanted);
  const { excluded, hashed } = wanted.contract.privacy;
  const written = new Set([...layout.columns, ...ownColumns(layout)].map(({ name }) => name));
  const data = table.columns.filter(({ name, field }) =>
    [...stale, ...(written.has(name) ? [] : [...excluded, ...hashed])].some((path) => pathTouches(path, field)),
  );
  // These may quote a value, or let it be guessed. And a version without its hash is like no other, so it is renewed.
  const own = [
    ...(stale.length > 0 ? ["_meta", "_extra"] : []),
    ...(stale.length > 0 || table.damage ? ["_record_hash"] : []),
  ];
  const outdated = ownColumns(table.shape).filter(({ name }) => !written.has(name));
  return [...new Set([...[...data, ...outdated].map(({ name }) => name), ...own])];
}

const list = (names: string[]): string => (names.length > 0 ? names.join(", ") : "not set");

function describeShape({ write, key }: Shape): string {
  const columns = key.map(({ name }) => name).join(", ");
  return { append: "appended", merge: `merged by ${columns || "record hash"}`, historical: `versioned by ${columns}` }[
    write
  ];
}
