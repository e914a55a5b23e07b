import { ConfigError, describeError, type FailureKind, failureKind } from "connector/contracts";
import { Connection, type ConnectionOptions, type Connectors, receive } from "connector/runner";
import { readJsonFile } from "../read-json-file.js";
import { generationsOf, InputSource } from "./input-source.js";
import { type ConfiguredStream, streamName } from "./messages.js";
import { ProtocolOutput } from "./output.js";
import { sendCatalog, sendRecords } from "./serve-source.js";

export type AirbyteCommand = "spec" | "check" | "discover" | "read" | "write";

/** Flags of the protocol. `--config` is the common flag, and here names a JSON file. */
export interface AirbyteFlags {
  config: string;
  source?: string;
  destination?: string;
  catalog?: string;
  state?: string;
  stateDir: string;
}

/**
 * Runs a command of the protocol, and returns the kind of its failure, if it failed. Standard output holds nothing but
 * its messages, errors included.
 */
export function serveAirbyte(
  command: AirbyteCommand,
  flags: AirbyteFlags,
  connectors: Connectors,
): Promise<FailureKind | undefined> {
  const output = new ProtocolOutput(process.stdout);
  return answer(command, flags, connectors, output).catch((error: unknown) => {
    output.error(error);
    console.error(`error: ${describeError(error)}`);
    return failureKind(error);
  });
}

async function answer(
  command: AirbyteCommand,
  flags: AirbyteFlags,
  connectors: Connectors,
  output: ProtocolOutput,
): Promise<FailureKind | undefined> {
  const side = flags.destination === undefined ? "source" : "destination";
  const type = flags[side];
  if (type === undefined) throw new ConfigError("Name a connector with --source or --destination");
  if (command === "spec") {
    output.spec((await connectors[side](type, process.cwd())).config, side === "destination");
    return undefined;
  }
  const options = (connection: object = {}): ConnectionOptions => ({
    connectors,
    config: {
      state_dir: flags.stateDir,
      connections: {
        airbyte: literal({
          source: { type: "input" },
          [side]: { type, config: readJsonFile(flags.config) },
          ...connection,
        }),
      },
    },
    onRotation: (configured, rotated) => output.rotation(readJsonFile(flags.config), configured, rotated),
    onEvent: (event) => event.type === "log" && output.log(event.message),
  });
  if (command === "check") {
    await output.connectionStatus(() =>
      Connection.use(options(), async (connection) => (await connection[side]()).check()),
    );
  } else if (command === "discover") {
    await Connection.use(options(), async (connection) => sendCatalog(await connection.source(), output));
  } else if (command === "read") {
    const state = flags.state === undefined ? undefined : readJsonFile(flags.state);
    const isComplete = await Connection.use(options(), async (connection) =>
      sendRecords(await connection.source(), catalogOf(flags), state, output, connection.signal),
    );
    if (!isComplete) return "fatal";
  } else {
    await write(catalogOf(flags), options, output);
  }
  return undefined;
}

async function write(
  catalog: ConfiguredStream[],
  options: (connection: object) => ConnectionOptions,
  output: ProtocolOutput,
): Promise<void> {
  const input = new InputSource(catalog, process.stdin, output);
  const common = options({ streams: input.streamSettings(), retry: { attempts: 1 } });
  const syncId = catalog[0]?.sync_id ?? undefined;
  try {
    await receive({
      ...common,
      connectors: { ...common.connectors, source: async () => input.definition },
      generations: new Map(catalog.map((each) => [streamName(each.stream), generationsOf(each)])),
      // `_sync_id` is a UUID, which here encodes the platform's own number.
      jobId: syncId === undefined ? undefined : `00000000-0000-0000-0000-${`${syncId}`.padStart(12, "0").slice(-12)}`,
      onEvent: (event) => (event.type === "committed" ? input.committed(event.position) : common.onEvent?.(event)),
    });
  } finally {
    process.stdin.destroy();
  }
}

function catalogOf({ catalog = "" }: AirbyteFlags): ConfiguredStream[] {
  const { streams } = (readJsonFile(catalog) ?? {}) as { streams?: ConfiguredStream[] };
  if (Array.isArray(streams) && streams.every((each) => typeof each?.stream?.name === "string")) return streams;
  throw new ConfigError(
    `${catalog} is not a configured catalog: it needs "streams", each with a "stream" that has a "name"`,
  );
}

/** Escapes each `${NAME}`, since the platform's settings are plain values and hold no variables. */
function literal(value: unknown): unknown {
  if (typeof value === "string") return value.replace(/\$(?=\{\w+\})/g, "$$$$");
  if (Array.isArray(value)) return value.map(literal);
  return value?.constructor === Object
    ? Object.fromEntries(Object.entries(value as object).map(([key, item]) => [key, literal(item)]))
    : value;
}
