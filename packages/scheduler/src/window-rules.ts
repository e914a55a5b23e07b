import { isDeepStrictEqual } from "node:util";
import { ConnectorError, type WindowRules } from "connector/contracts";
import { Connection, type ConnectionOptions } from "connector/runner";

// Values for unset variables, valid as text and as numbers. Rules that differ between the two are not known.
const STAND_INS = ["10000001", "20000002"] as const;

/** Each stream's window rules, where they can be known with no secret and no request. A full refresh has none. */
export async function offlineWindowRules(options: ConnectionOptions): Promise<Map<string, WindowRules>> {
  const first = await rulesWith(options, STAND_INS[0]);
  const second = await rulesWith(options, STAND_INS[1]);
  return new Map([...first].filter(([stream, rules]) => isDeepStrictEqual(rules, second.get(stream))));
}

async function rulesWith(options: ConnectionOptions, standIn: string): Promise<Map<string, WindowRules>> {
  const rules = new Map<string, WindowRules>();
  // Whatever is wrong with a source, `check` and the run report it. Here it only leaves windows unknown.
  const unknown = (): undefined => undefined;
  await Connection.use({ ...options, standIn, intercept: refuseRequest }, async (connection) => {
    if (!(await connection.unopenedSource()).definition.opensOffline) return;
    for (const stream of await connection.configuredStreams()) {
      const info = await connection.describe(stream).catch(unknown);
      const strategy = connection.streamSettings(stream).load_strategy ?? info?.defaultStrategy;
      if (info?.cursor?.windows && strategy !== "full_refresh") rules.set(stream, info.cursor.windows);
    }
  }).catch(unknown);
  return rules;
}

function refuseRequest(): never {
  throw new ConnectorError("fatal", "a preview makes no request");
}
