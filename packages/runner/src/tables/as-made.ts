import { isDeepStrictEqual } from "node:util";
import { ConfigError, describeError, type StreamInfo } from "connector/contracts";
import type { StreamSettings } from "connector/project";
import type { Connection } from "../connection.js";
import { contractOf, type Made, type State } from "../lifecycle/index.js";
import { planStream } from "../plan.js";
import type { StreamPlan } from "../stream-plan.js";
import { plainName } from "../table-names.js";

/** A stream's plan, in which whatever the configuration leaves out is as the table was `made`. */
export async function planAsMade(
  connection: Connection,
  stream: string,
  made: Made | undefined,
): Promise<{ plan: StreamPlan; notes: string[] }> {
  const { traits } = await connection.destination();
  const written = connection.streamSettings(stream);
  const info = await connection.describe(stream);
  const planAsWritten = (): StreamPlan => planStream(connection, stream, info, traits);
  if (!made) return { plan: planAsWritten(), notes: [] };

  const settings = inherit(written, made, info);
  const asWritten = attempt(planAsWritten);
  const madeInfo = settings.cursor_field === written.cursor_field ? info : await connection.describe(stream, settings);
  const plan = attempt(() => planStream(connection, stream, madeInfo, traits, settings));
  const kept = describeInherited(written, settings, asWritten);
  const ways = `To change that, write the new value ([] for no columns) and run ${connection.spell("refresh --remove", stream)}`;
  if (plan instanceof ConfigError) {
    if (asWritten instanceof ConfigError) throw asWritten;
    throw new ConfigError(`${describeError(plan)} The table was made with ${kept}. ${ways}`);
  }
  if (!(asWritten instanceof ConfigError) && isAlike(asWritten, plan)) return { plan: asWritten, notes: [] };
  return { plan, notes: [`it goes on as the table was made, with ${kept}. ${ways}`] };
}

/** Whether the table is this connection's, and has a privacy setting that the configuration now leaves out. */
export function inheritsPrivacy(connection: Connection, state: State | undefined): boolean {
  const { owner, contract } = state?.table ?? {};
  if (owner?.connection !== connection.name) return false;
  return (["exclude_columns", "hash_columns"] as const).some(
    (name) => contract?.settings[name]?.length && !connection.streamSettings(owner.stream)[name],
  );
}

function inherit(written: StreamSettings, made: Made, info: StreamInfo): StreamSettings {
  const before = made.settings ?? {};
  const load_strategy = written.load_strategy ?? made.strategy;
  const replacesRows = load_strategy === "full_refresh" || (made.strategy ?? "full_refresh") === "full_refresh";
  const types = Object.entries(before.column_types ?? {}).filter(([name]) =>
    info.fields.some((field) => plainName(field.name) === plainName(name)),
  );
  return {
    ...written,
    load_strategy,
    cursor_field: written.cursor_field ?? before.cursor_field,
    deduplication: inheritDeduplication(written.deduplication, made, info, replacesRows),
    column_types: written.column_types ?? (types.length > 0 ? Object.fromEntries(types) : undefined),
    exclude_columns: written.exclude_columns ?? before.exclude_columns,
    hash_columns: written.hash_columns ?? before.hash_columns,
    deletes: written.deletes ?? before.deletes,
  };
}

/** A source that declares another key is not overruled: the old one may no longer tell its records apart. */
function inheritDeduplication(
  written: StreamSettings["deduplication"],
  { settings, write, key }: Made,
  info: StreamInfo,
  replacesRows: boolean,
): StreamSettings["deduplication"] {
  const before = settings?.deduplication ?? {};
  const order_by = written.order_by ?? before.order_by;
  if (written.unique_columns || (written.strategy && written.strategy !== "multi_field"))
    return { ...written, order_by };
  if (write !== "append" && key.length > 0) {
    const lacksKey = info.primaryKey.length === 0 && !replacesRows;
    return { ...written, order_by, unique_columns: before.unique_columns ?? (lacksKey ? key : undefined) };
  }
  const method = write === "append" ? "none" : "record_hash";
  return { strategy: written.strategy ?? (replacesRows ? before.strategy : method), order_by };
}

function isAlike(a: StreamPlan, b: StreamPlan): boolean {
  const [first, second] = [a, b].map((plan) => [
    plan.write,
    plan.fields,
    plan.settings.deletes === "mark",
    { ...contractOf(plan), settings: null },
  ]);
  return isDeepStrictEqual(first, second);
}

function describeInherited(
  written: StreamSettings,
  settings: StreamSettings,
  asWritten: StreamPlan | ConfigError,
): string {
  const flat = ({ deduplication, ...others }: StreamSettings): Record<string, unknown> => ({
    ...others,
    ...Object.fromEntries(Object.entries(deduplication).map(([name, value]) => [`deduplication.${name}`, value])),
  });
  const given = flat(written);
  if (!(asWritten instanceof ConfigError) && asWritten.strategy === settings.load_strategy)
    given.load_strategy = asWritten.strategy;
  return Object.entries(flat(settings))
    .filter(([name, value]) => value !== undefined && given[name] === undefined)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}

function attempt(plan: () => StreamPlan): StreamPlan | ConfigError {
  try {
    return plan();
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}
