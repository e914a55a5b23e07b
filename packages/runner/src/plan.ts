import type { ColumnType, DestinationTraits, StreamInfo } from "connector/contracts";
import { type StreamSettings, suggest } from "connector/project";
import { isDateFormat, isIsoFormat, marginsOf, parseDuration } from "connector/time";
import type { Connection } from "./connection.js";
import { planPrivacy, protectedFields } from "./privacy/plan-privacy.js";
import type { StreamPlan } from "./stream-plan.js";
import { plainName, tableName } from "./table-names.js";

const TIME_TYPES: (ColumnType | undefined)[] = ["date", "timestamp", "local_timestamp"];
const UPDATE_TIME = /^(last_?)?(updated|modified)/i;

export function tableOf(connection: Connection, stream: string, traits: DestinationTraits): string {
  const name = connection.streamSettings(stream).target_table ?? stream;
  return tableName(connection.settings.table_prefix + name, traits);
}

export function planStream(
  connection: Connection,
  stream: string,
  info: StreamInfo,
  traits: DestinationTraits,
  settings = connection.streamSettings(stream),
): StreamPlan {
  return { ...planRows(connection, stream, info, settings), table: tableOf(connection, stream, traits) };
}

/** The part of a plan that needs no destination. */
export function planRows(
  connection: Connection,
  stream: string,
  info: StreamInfo,
  settings: StreamSettings,
): Omit<StreamPlan, "table"> {
  const { deduplication } = settings;
  const refuse = (path: string[], message: string): Error => connection.error(["streams", stream, ...path], message);
  const names = info.fields.map(({ name }) => name);
  const lookUp = (wanted: string): string | undefined => {
    const matches = names.filter((name) => plainName(name) === plainName(wanted));
    return names.includes(wanted) ? wanted : matches.length === 1 ? matches[0] : undefined;
  };
  const field = (wanted: string, ...path: string[]): string => {
    const found = lookUp(wanted);
    if (found !== undefined) return found;
    const wantsVersions =
      path[0] === "deduplication" && UPDATE_TIME.test(wanted) && !names.some((name) => UPDATE_TIME.test(name));
    const advice = wantsVersions
      ? "This source gives no update time; to keep each version of a record, use load_strategy: historical"
      : suggest(wanted, names);
    throw refuse(path, `${stream} has no column "${wanted}". ${advice}`);
  };

  const strategy = settings.load_strategy ?? info.defaultStrategy ?? (info.cursor ? "incremental" : "full_refresh");
  const method = deduplication.strategy;
  if (deduplication.unique_columns && method && method !== "multi_field") {
    throw refuse(
      ["deduplication", "unique_columns"],
      `unique_columns cannot go with strategy: ${method}. Remove one of them`,
    );
  }
  const declaredKey =
    deduplication.unique_columns?.map((name) => field(name, "deduplication", "unique_columns")) ??
    info.primaryKey.map((name) => field(name));
  const key = method === "record_hash" ? [] : [...new Set(declaredKey)];
  if (strategy === "historical" && (key.length === 0 || method === "none")) {
    throw refuse(
      ["load_strategy"],
      `historical keeps versions by key, so ${stream} needs deduplication.unique_columns and no other strategy`,
    );
  }
  if (method === "multi_field" && key.length === 0)
    throw refuse(["deduplication"], `${stream} has no key of its own: name one in unique_columns`);
  const appends = method === "none" || (strategy === "full_refresh" && key.length === 0 && method === undefined);
  const write = strategy === "historical" ? "historical" : appends ? "append" : "merge";
  if (settings.deletes === "mark" && write !== "merge") {
    const cause =
      write === "append"
        ? "appends, so it has no key to mark. Give it unique_columns or strategy: record_hash"
        : "is historical, so a deleted key already keeps its rows, with none current. Make it incremental";
    throw refuse(["deletes"], `${stream} ${cause}, or set deletes: remove`);
  }

  const declaredCursor = info.cursor?.field ?? info.versionField;
  const cursorField = declaredCursor === undefined ? undefined : field(declaredCursor);
  if (settings.cursor_field !== undefined && field(settings.cursor_field, "cursor_field") !== cursorField) {
    throw refuse(["cursor_field"], `the source does not let you choose the cursor of ${stream}. Remove cursor_field`);
  }
  const order = (deduplication.order_by ?? []).map((term) => {
    const [, name = term, direction = "desc"] = /^(.*?)\s+(asc|desc)$/i.exec(term.trim()) ?? [];
    return { field: field(name, "deduplication", "order_by"), descending: direction.toLowerCase() === "desc" };
  });

  const ordering = [...order.map((term) => term.field), cursorField];
  const privacy = planPrivacy(connection, stream, settings, info, { key, ordering });
  const types = new Map(
    Object.entries(settings.column_types ?? {}).map(([name, type]) => [field(name, "column_types", name), type]),
  );
  const format = info.cursor?.time?.format;
  const orderedBy =
    key.length === 0 || appends ? [] : order.length > 0 ? order.map((term) => term.field) : [cursorField];
  // As text or as a number, 30112026 would sort after 02122026, and the older version would win.
  if (format && !isIsoFormat(format) && cursorField && orderedBy.includes(cursorField) && !key.includes(cursorField)) {
    const type = types.get(cursorField) ?? info.fields.find(({ name }) => name === cursorField)?.type;
    const timeType = isDateFormat(format) ? "date" : "timestamp";
    if (!TIME_TYPES.includes(type)) {
      if (types.has(cursorField))
        throw refuse(
          ["column_types"],
          `${cursorField} orders a record's versions, and its format ${format} sorts by time only in a column of times. Make it a ${timeType}`,
        );
      types.set(cursorField, timeType);
    }
  }
  const fields = info.fields.map(({ name, type }) => ({ name, type: types.get(name) ?? type }));

  const cursorKind = strategy === "full_refresh" && info.cursor?.kind === "opaque" ? undefined : info.cursor?.kind;
  return {
    stream,
    settings,
    strategy,
    write,
    fields: protectedFields(fields, privacy),
    spelling: info.spellsByType ? info.fields : undefined,
    key,
    order: key.length === 0 || appends ? [] : order,
    cursorKind,
    cursorField,
    cursorTime: info.cursor?.time,
    cursorIsDate: info.fields.some(({ name, type }) => name === cursorField && type === "date"),
    windowRules: info.cursor?.windows,
    deleteMarker: key.length === 0 ? undefined : info.deleteMarker,
    mayBeEmpty: info.mayBeEmpty ?? false,
    ...marginsOf({ appends, replaces: strategy === "full_refresh" }, settings),
    privacy,
    isPartitioned: info.isPartitioned,
  };
}

/** The plan with the overlap and buffer that one run asks for. */
export function withMargins(plan: StreamPlan, run: { overlap?: string; buffer?: string }): StreamPlan {
  const [overlap, buffer] = [run.overlap, run.buffer].map((text) => (text === undefined ? text : parseDuration(text)));
  const kind = { appends: plan.write === "append", replaces: plan.strategy === "full_refresh" };
  return { ...plan, ...marginsOf(kind, plan.settings, { overlap, buffer }) };
}

/** Refuses a configuration that names a stream which the source lacks, or sends two streams to one table. */
export async function checkStreams(connection: Connection, traits: DestinationTraits): Promise<void> {
  const available = await (await connection.source()).streamNames();
  const streamOf = new Map<string, string>();
  for (const stream of await connection.configuredStreams()) {
    if (!available.includes(stream))
      throw connection.error(
        ["streams", stream],
        `the source has no stream "${stream}". ${suggest(stream, available)}`,
      );
    const table = tableOf(connection, stream, traits);
    const other = streamOf.get(table);
    if (other !== undefined)
      throw connection.error(
        ["streams", stream],
        `${other} and ${stream} would both load the table ${table}. Give one a target_table`,
      );
    streamOf.set(table, stream);
  }
}
