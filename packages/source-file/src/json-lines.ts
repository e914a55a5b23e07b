import { parseJson, type SourceRecord } from "connector/sdk";
import { LONGEST_ROW } from "./bytes/text.js";
import { findField, requireField } from "./column-names.js";
import type { FileSettings } from "./config.js";
import { BadFile, type Part } from "./part.js";
import { RecordReader } from "./values/record-reader.js";

// A key that first appears later is kept in `_extra`, unless it is declared.
const SAMPLED_RECORDS = 1000;

/** A file of one JSON object to a line. */
export function jsonLinesPart(
  label: string,
  text: (signal: AbortSignal) => AsyncIterable<string>,
  settings: FileSettings,
): Part {
  const declared = Object.keys(settings.columns);

  async function fieldNames(signal: AbortSignal): Promise<string[]> {
    const [sampled, seen] = [new Set<string>(), new Set<string>()];
    let count = 0;
    for await (const records of objectsOf(text(signal))) {
      for (const record of records) {
        count++;
        for (const key in record) (count <= SAMPLED_RECORDS ? sampled : seen).add(key);
      }
      if (count >= SAMPLED_RECORDS && declared.every((name) => findField(name, [...sampled, ...seen]) !== undefined))
        break;
    }
    if (count === 0) return declared;
    return [...new Set([...sampled, ...declared.map((name) => requireField(name, [...sampled, ...seen]))])];
  }

  return {
    label,
    fieldNames,
    isOpen: true,
    async *records(signal, request) {
      // Only a declared column needs the keys' spelling to be known beforehand.
      const fields = declared.length > 0 ? await fieldNames(signal) : [];
      const reader = new RecordReader(fields, settings, "line", request);
      yield* objectsOf(text(signal), reader);
    },
  };
}

async function* objectsOf(text: AsyncIterable<string>, reader?: RecordReader): AsyncGenerator<SourceRecord[]> {
  const asPlain = reader?.plainLines?.json();
  let lineNumber = 0;
  const parse = (lines: string[], advice: string): SourceRecord[] => {
    const records: SourceRecord[] = [];
    for (const line of lines) {
      lineNumber++;
      const plain = asPlain?.(line);
      if (plain) {
        records.push(plain);
        continue;
      }
      const record = objectIn(line);
      if (record) records.push(reader ? reader.read(record, lineNumber) : record);
      else if (line.trim()) throw new BadFile(`line ${lineNumber} is not a whole JSON object. ${advice}`);
    }
    return records;
  };
  let unfinished = "";
  for await (const chunk of text) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    yield parse(
      lines,
      "JSON Lines has one on each line, with no array around them, and no NaN, comment or stray comma",
    );
    if (unfinished.length > LONGEST_ROW)
      throw new BadFile(`line ${lineNumber + 1} is longer than ${LONGEST_ROW} characters`);
  }
  yield parse([unfinished], "The file was cut off, or its lines do not end in LF or CRLF");
}

function objectIn(line: string): SourceRecord | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    return parseJson(line) as SourceRecord;
  } catch {
    // The parser's message quotes the line, which may be personal data.
    return undefined;
  }
}
