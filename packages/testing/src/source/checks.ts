import {
  ExactNumber,
  fingerprint,
  type Json,
  type SourceRecord,
  type StreamInfo,
  stringifyJson,
} from "connector/contracts";
import type { z } from "zod";
import type { Run, Session } from "./session.js";

export interface Verdict {
  status: "passed" | "failed" | "skipped";
  detail: string;
}

/** A stream, and an undisturbed first read of it. */
export interface Subject {
  session: Session;
  stream: string;
  info: StreamInfo;
  whole: Run;
}

const passed = (detail: string): Verdict => ({ status: "passed", detail });
const failed = (detail: string): Verdict => ({ status: "failed", detail });
const skipped = (detail: string): Verdict => ({ status: "skipped", detail });

const MOST_INTERRUPTIONS = 10_000;
// Far enough back that a daily cursor has a day left to read.
const EARLIER_RUN = 25 * 3_600_000;

export const CHECKS = {
  schema({ info, whole }: Subject): Verdict {
    const { schema } = info;
    if (!schema) return skipped("the stream has no zod schema");
    const misfits = whole.records.flatMap((record) => {
      const issue = schema.safeParse(record).error?.issues.find((each) => !isExactInteger(record, each));
      return issue ? [`${labelOf(record, info)}, at ${issue.path.join(".")}: ${issue.message}`] : [];
    });
    if (misfits.length > 0)
      return failed(`${misfits.length} of ${whole.records.length} do not fit, such as ${misfits[0]}`);
    const extra = new Set(whole.records.flatMap(Object.keys).filter((name) => !Object.hasOwn(schema.shape, name)));
    return passed(
      `every record fits${extra.size > 0 ? `; undeclared, so kept in _extra: ${[...extra].join(", ")}` : ""}`,
    );
  },

  keys({ info, whole }: Subject): Verdict {
    if (info.primaryKey.length === 0) return skipped("the stream has no key");
    const seen = new Set<string>();
    for (const record of whole.records) {
      const missing = info.primaryKey.find((field) => record[field] === undefined || record[field] === null);
      if (missing !== undefined) return failed(`record ${seen.size + 1} has no ${missing}`);
      if (seen.size === seen.add(identityOf(record, info)).size) return failed(`${labelOf(record, info)} comes twice`);
    }
    return passed("present and unique");
  },

  async incremental({ session, stream, info, whole }: Subject): Promise<Verdict> {
    if (!info.cursor) return skipped("the stream has no cursor");
    const { now } = session.recording;
    const { field = "" } = info.cursor;
    const known = new Set(whole.records.map(fingerprint));
    let [first, second] = [whole, await session.read(stream, whole.state, now)];
    const repeats = second.records.filter((record) => known.has(fingerprint(record)));
    // Asking again for the last value is how a cursor catches ties.
    const areTies = new Set(repeats.map((record) => String(record[field]))).size === 1 && repeats.length < known.size;
    if (repeats.length > 0 && !(field && areTies))
      return failed(`a second run gave ${repeats.length} of ${whole.records.length} records again`);
    if (info.cursor.kind === "window") {
      first = await session.read(stream, null, now - EARLIER_RUN);
      second = await session.read(stream, first.state, now);
    }
    if (second.ignored > Math.max(1, first.records.length / 2) && first.records.length > 0)
      return failed(`a second run fetched ${second.ignored} old records. Is the cursor sent in the right parameter?`);
    return passed("a second run reads only what is new");
  },

  async resume({ session, stream, info, whole }: Subject): Promise<Verdict> {
    const surplus = new Map<string, number>();
    const count = (records: SourceRecord[], by: number): void => {
      for (const record of records) {
        const identity = identityOf(record, info);
        surplus.set(identity, (surplus.get(identity) ?? 0) + by);
      }
    };
    count(whole.records, -1);
    const reached = new Set([fingerprint(null)]);
    const isNew = (state: Json): boolean => reached.size < reached.add(fingerprint(state)).size;
    for (let run: Partial<Run> = {}; !run.isComplete; ) {
      if (reached.size > MOST_INTERRUPTIONS) return failed(`not complete after ${MOST_INTERRUPTIONS} resumed runs`);
      run = await session.read(stream, run.state ?? null, session.recording.now, isNew);
      count(run.records ?? [], 1);
    }
    const where = `interrupted at ${reached.size - 1} checkpoint${reached.size === 2 ? "" : "s"}`;
    const having = (sign: number): SourceRecord[] =>
      whole.records.filter((record) => Math.sign(surplus.get(identityOf(record, info)) ?? 0) === sign);
    const [lost, doubled] = [having(-1), having(1)];
    if (lost[0]) return failed(`${where}, it lost ${lost.length} records, such as ${labelOf(lost[0], info)}`);
    if (doubled.length === 0) return passed(`${where}, it lost nothing`);
    const verdict = info.primaryKey.length > 0 ? passed : failed;
    return verdict(`${where}, it gave ${doubled.length} records twice, which only a key can merge`);
  },
};

function identityOf(record: SourceRecord, { primaryKey }: StreamInfo): string {
  return primaryKey.length > 0 ? stringifyJson(primaryKey.map((field) => String(record[field]))) : fingerprint(record);
}

function labelOf(record: SourceRecord, { primaryKey }: StreamInfo): string {
  const key = primaryKey.map((field) => `${field} ${stringifyJson(record[field] ?? null)}`).join(", ");
  return key || stringifyJson(record).slice(0, 80);
}

/** zod knows nothing of `ExactNumber`, and JSON nothing of bigint, but both load. */
function isExactInteger(record: SourceRecord, issue: z.core.$ZodIssue): boolean {
  if (issue.code !== "invalid_type") return false;
  const value = issue.path.reduce<unknown>((parent, name) => (parent as SourceRecord)?.[name as string], record);
  if (issue.expected === "bigint") return typeof value !== "string" && /^-?\d+$/.test(String(value));
  return issue.expected === "number" && value instanceof ExactNumber;
}
