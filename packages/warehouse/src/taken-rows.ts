import { DELETED_AT, type RemovingStep } from "connector/contracts";
import { inRange, isReplaceable } from "./publish.js";
import { keepsVersions } from "./swap.js";
import type { TableSql } from "./table-sql.js";
import { isUnseen } from "./versions.js";

/** A step that puts a temp table's rows in the place of some live ones. */
export type Replacement = Extract<RemovingStep, { from: string }>;

/** Whether its rows can be matched with the live ones by key. */
export function isComparable(sql: TableSql, step: Replacement): boolean {
  return sql.identity.length > 0 && (step.kind !== "swap" || step.sameKey);
}

/** The condition on the live rows `t` that it answers for. */
export function reachOf(sql: TableSql, step: Replacement): string {
  if (step.kind !== "swap") return inRange(sql, step);
  if (keepsVersions(sql, step)) return "t._is_current";
  return step.blank.includes(DELETED_AT.name) ? "t._deleted_at IS NULL" : sql.living("TRUE");
}

/** Its rows, to follow FROM. */
export function incomingOf(sql: TableSql, { from }: Replacement): string {
  const temp = sql.dialect.table(from);
  return sql.layout.write === "historical" ? `${temp} WHERE _is_current` : temp;
}

/** The live rows `t` that a step removes, marks or closes, as a FROM clause that ends in a condition. */
export function takenRows(sql: TableSql, step: RemovingStep): string {
  const { live } = sql;
  switch (step.kind) {
    case "clear":
      return `${live} t WHERE TRUE`;
    case "drop-generations":
      return `${live} t WHERE ${sql.living(sql.olderThan(step.below))}`;
    case "close-unseen":
      return `${live} t WHERE _is_current AND ${isUnseen(sql, step)}`;
    default: {
      if (!isComparable(sql, step)) return `${live} t WHERE ${reachOf(sql, step)}`;
      const reach = step.kind === "swap" ? reachOf(sql, step) : isReplaceable(sql, step);
      return `${sql.absentFrom(live, "t", incomingOf(sql, step))} AND ${reach}`;
    }
  }
}
