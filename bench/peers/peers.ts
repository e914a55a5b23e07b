import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createJiti } from "jiti";
import { script, type Timed, timeProgram } from "../harness.js";
import { ingestrCommand } from "./ingestr.js";

/** A program of the peer's environment, and its arguments. */
export type PeerCommand = (input: string, destination: string, directory: string) => [string, ...string[]];

export interface Peer {
  /** Its package on PyPI, and the file that pins it. */
  distribution: string;
  requirements: string;
  command: PeerCommand;
}

const peerFile = (name: string): string => script(`../../bench/peers/${name}`);

function python(file: string, ...args: string[]): PeerCommand {
  return (input, destination) => ["python", peerFile(file), ...args, input, destination];
}

const DLT = { distribution: "dlt", requirements: "dlt-requirements.txt" };

export const PEERS = {
  "tuned-dlt": { ...DLT, command: python("run_dlt.py", "tuned") },
  "arrow-dlt": { ...DLT, command: python("run_dlt.py", "arrow") },
  pyairbyte: {
    distribution: "airbyte",
    requirements: "pyairbyte-requirements.txt",
    command: python("run_pyairbyte.py"),
  },
  ingestr: { distribution: "ingestr", requirements: "ingestr-requirements.txt", command: ingestrCommand },
} satisfies Record<string, Peer>;

export type PeerName = keyof typeof PEERS;

export const LEFT_OUT = "Sling is not run: it cannot be kept from checking for updates and downloading extensions";

const OFFLINE = {
  DO_NOT_TRACK: "1",
  INGESTR_DISABLE_TELEMETRY: "true",
  SF_DISABLE_MINICORE: "true",
  AIRBYTE_OFFLINE_MODE: "1",
  AIRBYTE_LOCAL_REGISTRY: "0",
  OTEL_SDK_DISABLED: "true",
  RUNTIME__DLTHUB_TELEMETRY: "false",
  SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
  AWS_EC2_METADATA_DISABLED: "true",
  no_proxy: "127.0.0.1",
};

// Loaded from its source, since it finds the cache from its own place, and the tests keep theirs there too.
const { pythonEnvironment } = await createJiti(import.meta.url).import<typeof import("../../test/support/python.js")>(
  script("../../test/support/python.ts"),
);

export function versionOf({ distribution, requirements }: Peer): string | undefined {
  const pins = readFileSync(peerFile(requirements), "utf8").split("\n");
  return pins.find((pin) => pin.startsWith(`${distribution}==`));
}

/** The folder of the peer's programs, which are installed on first use. */
export function install({ requirements }: Peer): Promise<string> {
  return pythonEnvironment(peerFile(requirements));
}

/** Whatever the peer keeps between runs goes in `directory`. */
export async function timePeer(peer: Peer, input: string, destination: string, directory: string): Promise<Timed> {
  const [program, ...args] = peer.command(input, destination, directory);
  const env = {
    ...OFFLINE,
    DLT_DATA_DIR: directory,
    AIRBYTE_LOGGING_ROOT: directory,
    ADBC_DRIVER_PATH: directory,
    NO_LIVE_PROGRESS: "1",
  };
  return timeProgram(join(await install(peer), program), args, { cwd: directory, env });
}
