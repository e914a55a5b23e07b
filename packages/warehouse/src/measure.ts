import type { Json, Measure, RemovingStep } from "connector/contracts";
import type { TableSql } from "./table-sql.js";
import { incomingOf, isComparable, type Replacement, reachOf, takenRows } from "./taken-rows.js";
import { isUnseen } from "./versions.js";

/** Subqueries that each count some rows, and what their counts mean. */
interface Measurement {
  counts: string[];
  read(counts: number[]): Measure;
}

const count = (rows: string): string => `(SELECT COUNT(*) FROM ${rows})`;

export function measureQuery(sql: TableSql, step: RemovingStep): { sql: string; read(row: Json[]): Measure } {
  const { counts, read } = measurement(sql, step);
  return { sql: `SELECT ${counts.join(", ")}`, read: (row) => read(row as number[]) };
}

function measurement(sql: TableSql, step: RemovingStep): Measurement {
  const { live } = sql;
  switch (step.kind) {
    case "clear":
      return { counts: [count(live)], read: ([rows = 0]) => ({ before: rows, after: 0, kept: 0, removed: rows }) };
    case "drop-generations": {
      const old = sql.olderThan(step.below);
      const before = oneCopy(sql, sql.layout.write === "append" ? old : sql.living("TRUE"));
      return {
        counts: [before, oneCopy(sql, sql.living(`NOT ${old}`)), count(takenRows(sql, step))],
        read: ([before = 0, after = 0, removed = 0]) => ({ before, after, kept: after, removed }),
      };
    }
    case "close-unseen": {
      const { seen } = step;
      const isKnown =
        "since" in seen ? `_first_loaded_at < ${sql.time(seen.since)}` : `_first_generation_id < ${seen.generation}`;
      const unseen = isUnseen(sql, step);
      return {
        counts: [`(${isKnown} OR ${unseen})`, `NOT ${unseen}`, unseen].map((test) =>
          count(`${live} WHERE _is_current AND ${test}`),
        ),
        read: ([before = 0, after = 0, removed = 0]) => ({ before, after, kept: before - removed, removed }),
      };
    }
    default:
      return replacement(sql, step);
  }
}

/** An appending table holds a copy of the stream in each generation, so one copy is compared with another. */
function oneCopy({ live, layout }: TableSql, where: string): string {
  if (layout.write !== "append") return count(`${live} t WHERE ${where}`);
  return `(SELECT COALESCE(MAX(n), 0) FROM (SELECT COUNT(*) AS n FROM ${live} t WHERE ${where} GROUP BY _generation_id) g)`;
}

function replacement(sql: TableSql, step: Replacement): Measurement {
  const byKey = isComparable(sql, step);
  return {
    counts: [oneCopy(sql, reachOf(sql, step)), count(incomingOf(sql, step)), count(takenRows(sql, step))],
    read([before = 0, after = 0, going = 0]) {
      // An edited record has a new hash, so hashes cannot tell how many records stay.
      const kept = byKey && !sql.byRecordHash ? before - going : after;
      return { before, after, kept, removed: byKey ? going : Math.max(0, going - after) };
    },
  };
}
