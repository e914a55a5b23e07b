import { bearer, HttpClient, hasStatus, type SourceContext } from "connector/sdk";
import { findField } from "../column-names.js";
import type { FileSettings, GoogleSettings } from "../config.js";
import { BadFile, type Part } from "../part.js";
import type { Row } from "../tables/row.js";
import { tablePart } from "../tables/table.js";
import { accessToken } from "./service-account.js";
import { SHEET_ADDRESS } from "./sheet-address.js";

interface Tab {
  sheetId?: number;
  title: string;
}

/** One tab of a private Google Sheet. */
export function sheetPart(settings: FileSettings, google: GoogleSettings, context: SourceContext): Part {
  let fetched: Row[] | undefined;
  async function* rows(signal: AbortSignal): AsyncGenerator<Row[]> {
    fetched ??= await fetchRows(settings, google, context, signal);
    yield fetched;
  }
  const table = tablePart(settings.tab ? `sheet "${settings.tab}"` : "sheet", rows, settings, context.log);
  return {
    ...table,
    async *records(signal, request) {
      try {
        yield* table.records(signal, request);
      } finally {
        // The fetch that gave the columns serves one read. A later one must see later edits.
        fetched = undefined;
      }
    },
  };
}

async function fetchRows(
  { sheet = "", tab }: FileSettings,
  { service_account_key: key, base_url }: GoogleSettings,
  context: SourceContext,
  signal: AbortSignal,
): Promise<Row[]> {
  const [, id = "", gid] = SHEET_ADDRESS.exec(sheet) ?? [];
  const auth = bearer(await accessToken(key, context, signal));
  const api = new HttpClient({ baseUrl: base_url, auth }, context);
  const path = ["v4", "spreadsheets", id];
  try {
    const { sheets } = await api.json<{ sheets: { properties: Tab }[] }>({
      path,
      query: { fields: "sheets.properties(sheetId,title)" },
      signal,
    });
    const tabs = sheets.map(({ properties }) => properties);
    const { values = [] } = await api.json<{ values?: Row[] }>({
      path: [...path, "values", `'${chooseTab(tabs, tab, gid).replaceAll("'", "''")}'`],
      // A number as it is shown may be rounded, and a date as it is stored is a count of days.
      query: { valueRenderOption: "UNFORMATTED_VALUE", dateTimeRenderOption: "FORMATTED_STRING" },
      signal,
    });
    return padded(values);
  } catch (error) {
    if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
    throw new BadFile(
      `check the link, that it is shared with ${key.client_email}, and that the Sheets API is enabled: ${error.message}`,
    );
  }
}

/** Never just the first of several, since anyone may drag another tab in front of it. */
function chooseTab(tabs: Tab[], name: string | undefined, gid: string | undefined): string {
  const titles = tabs.map(({ title }) => title);
  const linked = tabs.filter(({ sheetId = 0 }) => gid === undefined || sheetId === Number(gid));
  const title = name ? findField(name, titles) : linked.length === 1 ? linked[0]?.title : undefined;
  if (title !== undefined) return title;
  throw new BadFile(
    `${name || gid ? "there is no such tab" : "it has several tabs"}. Set tab to one of: ${titles.join(", ")}`,
  );
}

/** The API leaves out the empty cells at the end of each row. */
function padded(rows: Row[]): Row[] {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  for (const row of rows) while (row.length < width) row.push("");
  return rows;
}
