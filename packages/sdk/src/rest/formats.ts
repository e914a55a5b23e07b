import { ConnectorError, cellValue, type Field, parseJson, type SourceRecord } from "connector/contracts";

export type Format = "json" | "jsonl" | "csv";

export const MEDIA_TYPES: Record<Format, string> = {
  json: "application/json",
  jsonl: "application/x-ndjson, application/jsonl, */*;q=0.1",
  csv: "text/csv, */*;q=0.1",
};

export async function parserFor(format: Format, fields: Field[]): Promise<(text: string) => unknown> {
  if (format === "json") return parseJson;
  if (format === "jsonl") return (text) => text.split("\n").flatMap((line) => (line.trim() ? [parseJson(line)] : []));
  const { default: papa } = await import("papaparse");
  const types = new Map(fields.map(({ name, type }) => [name, type]));
  return (text) => {
    const { data, errors } = papa.parse<SourceRecord>(text, {
      header: true,
      skipEmptyLines: true,
      delimitersToGuess: [",", ";", "\t"],
      transform: (cell, column) => cellValue(cell, types.get(String(column))),
    });
    const fault = errors.find(({ type }) => type !== "Delimiter");
    if (fault) throw new ConnectorError("transient", `it is not valid CSV: ${fault.message}`);
    // An error page would pass for a header with no rows, and the cursor would move past the report.
    if (/^\s*[<{]/.test(text)) throw new ConnectorError("transient", "it is HTML or JSON, not CSV");
    return data;
  };
}
