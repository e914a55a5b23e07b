import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

export interface PostgresCluster {
  /** A superuser's URL. Passwords are checked, so give one to any role that a test creates. */
  url: string;
  /** Cuts every connection and comes back at the same URL with the same data. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

interface Installation {
  programs: string;
  folder: string;
  owner: { uid: number; gid: number } | undefined;
}

const serverSettings = [
  "listen_addresses=127.0.0.1",
  "unix_socket_directories=",
  // The data need not outlive the machine.
  "fsync=off",
  "full_page_writes=off",
];

/** Starts a throwaway cluster on a free loopback port. `files`, such as `pg_hba.conf`, go into its data folder. */
export async function startPostgres(files: Record<string, string> = {}): Promise<PostgresCluster> {
  const programs = findPostgresPrograms();
  if (!programs) throw new Error("Found no initdb on PATH, through pg_config or under /usr/lib/postgresql.");
  const owner = unprivilegedOwner();
  const folder = await mkdtemp(join(tmpdir(), "connector-postgres-"));
  const installation = { programs, folder, owner };
  const removeFolder = () => rm(folder, { recursive: true, force: true });
  try {
    const password = await createCluster(installation);
    for (const [name, contents] of Object.entries(files)) {
      const path = join(folder, "data", name);
      await writeFile(path, contents, { mode: 0o600 });
      if (owner) await chown(path, owner.uid, owner.gid);
    }
    const port = await freePort();
    let stopServer = await startServer(installation, port);
    return {
      url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`,
      async restart() {
        await stopServer();
        stopServer = await startServer(installation, port);
      },
      async stop() {
        await stopServer();
        await removeFolder();
      },
    };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}

/** The folder that holds both `initdb` and `postgres`, if the system has one. */
export function findPostgresPrograms(): string | undefined {
  const debianRoot = "/usr/lib/postgresql";
  const debianVersions = existsSync(debianRoot) ? readdirSync(debianRoot).sort((a, b) => Number(b) - Number(a)) : [];
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim(),
    ...debianVersions.map((version) => join(debianRoot, version, "bin")),
  ].find((folder) => folder && existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")));
}

/** Postgres refuses to run as root. */
function unprivilegedOwner(): Installation["owner"] {
  if (process.getuid?.() !== 0) return undefined;
  const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: idOfNobody("-u"), gid: idOfNobody("-g") };
}

/** Returns the superuser's password. */
async function createCluster({ programs, folder, owner }: Installation): Promise<string> {
  const password = randomUUID();
  const passwordFile = join(folder, "password");
  await writeFile(passwordFile, password);
  if (owner) await Promise.all([folder, passwordFile].map((path) => chown(path, owner.uid, owner.gid)));
  const login = ["--username=postgres", "--auth=scram-sha-256", `--pwfile=${passwordFile}`];
  const options = ["--pgdata=data", "--encoding=UTF8", "--locale=C", "--no-sync", ...login];
  await promisify(execFile)(join(programs, "initdb"), options, { cwd: folder, ...owner });
  return password;
}

/** Resolves, once the server accepts connections, to the function that stops it. */
async function startServer({ programs, folder, owner }: Installation, port: number): Promise<() => Promise<void>> {
  const options = ["-D", "data", "-p", String(port), ...serverSettings.flatMap((setting) => ["-c", setting])];
  const server = spawn(join(programs, "postgres"), options, {
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
    ...owner,
  });
  // SIGINT is the fast shutdown: unlike SIGTERM, it does not wait for clients to leave.
  const shutDown = () => server.kill("SIGINT");
  process.once("exit", shutDown);
  const closed = once(server, "close").finally(() => process.off("exit", shutDown));

  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stderr.on("data", function watchLog(chunk) {
      log += chunk;
      if (!log.includes("ready to accept connections")) return;
      server.stderr.off("data", watchLog).resume();
      resolve();
    });
    closed.then(() => reject(new Error(`Postgres did not start:\n${log}`)), reject);
  });
  return async () => {
    shutDown();
    await closed;
  };
}

export async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}
