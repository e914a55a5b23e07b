import type { SourceContext } from "connector/sdk";
import { download } from "./bytes/download.js";
import { localFiles } from "./bytes/local-files.js";
import { type ByteSource, textOf } from "./bytes/text.js";
import type { FileSettings, GoogleSettings } from "./config.js";
import { jsonLinesPart } from "./json-lines.js";
import { BadFile, type Part } from "./part.js";
import { sheetPart } from "./sheets/sheet.js";
import { delimitedRows } from "./tables/delimited-rows.js";
import { tablePart } from "./tables/table.js";

/** Lists what an entry of `files` stands for. Nothing is opened until the list is asked for. */
export function partsOf(
  settings: FileSettings,
  google: GoogleSettings | undefined,
  context: SourceContext,
): () => Promise<Part[]> {
  const { path, url } = settings;
  if (path)
    return async () => (await localFiles(path, context.directory)).map((file) => parsed(file, settings, context));
  const part = url
    ? parsed(download(url, settings.token, context), settings, context)
    : sheetPart(settings, google as GoogleSettings, context);
  return async () => [part];
}

function parsed(file: ByteSource, settings: FileSettings, { log }: SourceContext): Part {
  const format = settings.format ?? formatOf(file);
  const text = (signal: AbortSignal): AsyncIterable<string> => textOf(file, settings, signal);
  if (format === "jsonl") return jsonLinesPart(file.label, text, settings);
  const delimiter = settings.delimiter ?? (format === "tsv" ? "\t" : undefined);
  return tablePart(
    file.label,
    (signal, shortcut) => delimitedRows(text(signal), delimiter, settings.quotes, shortcut),
    settings,
    log,
  );
}

function formatOf({ name, label }: ByteSource): NonNullable<FileSettings["format"]> {
  const extension = /\.(\w+)(?:\.gz)?$/i.exec(name)?.[1]?.toLowerCase() ?? "";
  if (["xlsx", "xlsm", "xls", "ods", "numbers", "zip", "parquet"].includes(extension))
    throw new BadFile(`${label}: .${extension} files cannot be read. Save it as CSV`);
  if (["jsonl", "ndjson", "json"].includes(extension)) return "jsonl";
  return ["tsv", "tab"].includes(extension) ? "tsv" : "csv";
}
