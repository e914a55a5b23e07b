import {
  ExactNumber,
  fingerprint,
  type Json,
  type SourceRecord,
  type StreamInfo,
  stringifyJson,
} from "connector/contracts";
import type { z } from "zod";
import type { SourceHarness, SourceRead } from "./harness.js";

export interface Finding {
  status: "passed" | "failed" | "skipped";
  detail: string;
}

/** A stream, and an undisturbed first read of it. */
export interface Subject {
  harness: SourceHarness;
  stream: string;
  info: StreamInfo;
  whole: SourceRead;
}

const passed = (detail: string): Finding => ({ status: "passed", detail });
const failed = (detail: string): Finding => ({ status: "failed", detail });
const skipped = (detail: string): Finding => ({ status: "skipped", detail });

const MOST_INTERRUPTIONS = 10_000;
// Far enough back that a daily cursor has a day left to read.
const EARLIER_RUN = 25 * 3_600_000;

export const CHECKS = {
  schema({ info, whole }: Subject): Finding {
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

  keys({ info, whole }: Subject): Finding {
    if (info.primaryKey.length === 0) return skipped("the stream has no key");
    const seen = new Set<string>();
    for (const record of whole.records) {
      const missing = info.primaryKey.find((field) => record[field] === undefined || record[field] === null);
      if (missing !== undefined) return failed(`record ${seen.size + 1} has no ${missing}`);
      if (seen.size === seen.add(identityOf(record, info)).size) return failed(`${labelOf(record, info)} comes twice`);
    }
    return passed("present and unique");
  },

  async incremental({ harness, stream, info, whole }: Subject): Promise<Finding> {
    if (!info.cursor) return skipped("the stream has no cursor");
    const { now } = harness.recording;
    const { field = "" } = info.cursor;
    const known = new Set(whole.records.map(fingerprint));
    let [first, second] = [whole, await harness.read(stream, whole.state, now)];
    const repeats = second.records.filter((record) => known.has(fingerprint(record)));
    // A cursor may reread its last value, so as not to miss records that share it.
    const areTies = new Set(repeats.map((record) => String(record[field]))).size === 1 && repeats.length < known.size;
    if (repeats.length > 0 && !(field && areTies))
      return failed(`a second run gave ${repeats.length} of ${whole.records.length} records again`);
    if (info.cursor.kind === "window") {
      first = await harness.read(stream, null, now - EARLIER_RUN);
      second = await harness.read(stream, first.state, now);
    }
    if (second.ignored > Math.max(1, first.records.length / 2) && first.records.length > 0)
      return failed(`a second run fetched ${second.ignored} old records. Is the cursor sent in the right parameter?`);
    return passed("a second run reads only what is new");
  },

  async resume({ harness, stream, info, whole }: Subject): Promise<Finding> {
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
    for (let read: Partial<SourceRead> = {}; !read.isComplete; ) {
      if (reached.size > MOST_INTERRUPTIONS) return failed(`not complete after ${MOST_INTERRUPTIONS} resumed runs`);
      read = await harness.read(stream, read.state ?? null, harness.recording.now, isNew);
      count(read.records ?? [], 1);
    }
    const where = `interrupted at ${reached.size - 1} checkpoint${reached.size === 2 ? "" : "s"}`;
    const having = (sign: number): SourceRecord[] =>
      whole.records.filter((record) => Math.sign(surplus.get(identityOf(record, info)) ?? 0) === sign);
    const [lost, doubled] = [having(-1), having(1)];
    if (lost[0]) return failed(`${where}, it lost ${lost.length} records, such as ${labelOf(lost[0], info)}`);
    if (doubled.length === 0) return passed(`${where}, it lost nothing`);
    const finding = info.primaryKey.length > 0 ? passed : failed;
    return finding(`${where}, it gave ${doubled.length} records twice, which only a key can merge`);
  },
};

function identityOf(record: SourceRecord, { primaryKey }: StreamInfo): string {
  return primaryKey.length > 0 ? stringifyJson(primaryKey.map((field) => String(record[field]))) : fingerprint(record);
}

function labelOf(record: SourceRecord, { primaryKey }: StreamInfo): string {
  const key = primaryKey.map((field) => `${field} ${stringifyJson(record[field] ?? null)}`).join(", ");
  return key || stringifyJson(record).slice(0, 80);
}

/** Whether zod only objects to the JavaScript type of a number that loads correctly. */
function isExactInteger(record: SourceRecord, issue: z.core.$ZodIssue): boolean {
  if (issue.code !== "invalid_type") return false;
  const value = issue.path.reduce<unknown>((parent, name) => (parent as SourceRecord)?.[name as string], record);
  if (issue.expected === "bigint") return typeof value !== "string" && /^-?\d+$/.test(String(value));
  return issue.expected === "number" && value instanceof ExactNumber;
}
