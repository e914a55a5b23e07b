import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { ConnectionOptions } from "node:tls";
import tls from "node:tls";
import { ConfigError, describeError } from "connector/contracts";
import type pg from "pg";

export interface TlsSettings {
  /** The URL without its TLS parameters, which the driver would read in its own way, and warn about. */
  bareUrl: string;
  use: "always" | "never" | "if-demanded";
  /** Reads the files that they name. */
  options(): pg.ClientConfig;
}

const PARAMETERS = ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslnegotiation", "uselibpqcompat"];
const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full", "no-verify"];
// The driver's own `ssl` parameter.
const MODE_OF_FLAG: Record<string, string> = { 0: "disable", false: "disable", "no-verify": "no-verify" };
// Debian and Alpine, Red Hat, SUSE, macOS.
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Reads psql's parameters and variables. Unlike psql, `prefer` and `require` verify the server too. */
export function readTls(url: string): TlsSettings {
  const [, address = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  const given = new URLSearchParams(query);
  const others = query.split("&").filter((pair) => pair && !PARAMETERS.includes(pair.split("=")[0] as string));
  const setting = (name: string): string | undefined => given.get(name) || process.env[`PG${name.toUpperCase()}`];
  const impliesTls = PARAMETERS.some((name) => name.startsWith("ssl") && given.get(name));
  const impliedMode = impliesTls ? (MODE_OF_FLAG[given.get("ssl") ?? ""] ?? "verify-full") : undefined;
  const mode = given.get("sslmode") || impliedMode || process.env.PGSSLMODE || "allow";
  if (!MODES.includes(mode)) throw new ConfigError(`sslmode is "${mode}", but must be one of ${MODES.join(", ")}`);

  const options = (): pg.ClientConfig => {
    const file = (name: string): string | undefined => {
      const path = setting(name);
      return path ? readPem(name, path) : undefined;
    };
    const isSystem = setting("sslrootcert") === "system";
    const ownAuthority = isSystem ? undefined : file("sslrootcert");
    // The driver's way of asking for psql's meaning of a mode.
    const isLax = given.get("uselibpqcompat") === "true" && (mode === "prefer" || mode === "require");
    const ssl: ConnectionOptions = {
      ca: isSystem ? systemAuthorities() : ownAuthority,
      cert: file("sslcert"),
      key: file("sslkey"),
      rejectUnauthorized: mode !== "no-verify" && !(isLax && !setting("sslrootcert")),
      // Anyone can get a certificate from a public authority, so there the name always counts.
      ...(ownAuthority && (mode === "verify-ca" || isLax) && { checkServerIdentity: () => undefined }),
    };
    return { ssl, sslnegotiation: setting("sslnegotiation") } as pg.ClientConfig;
  };
  return {
    bareUrl: others.length > 0 ? `${address}?${others.join("&")}` : address,
    use: mode === "disable" ? "never" : mode === "allow" ? "if-demanded" : "always",
    options,
  };
}

function readPem(setting: string, path: string): string {
  let text: string;
  try {
    text = readFileSync(resolve(path), "utf8");
  } catch (error) {
    throw new ConfigError(`Cannot read the file that ${setting} names: ${describeError(error)}`, { cause: error });
  }
  if (!text.includes("-----BEGIN")) throw new ConfigError(`${setting} names ${resolve(path)}, which is not a PEM file`);
  return text;
}

/** Undefined, which means Node's own list, if the system's cannot be found. */
function systemAuthorities(): string | string[] | undefined {
  if (process.env.SSL_CERT_FILE) return readPem("SSL_CERT_FILE", process.env.SSL_CERT_FILE);
  // Since Node 22.15.
  const listed = (tls as { getCACertificates?(kind: string): string[] }).getCACertificates?.("system");
  if (listed?.length) return listed;
  const bundle = SYSTEM_BUNDLES.find((path) => existsSync(path));
  return bundle && readFileSync(bundle, "utf8");
}

/** Postgres refuses by `pg_hba.conf`, and a pooler in its own words. */
export function mayWantTls(refusal: unknown): boolean {
  const { severity, code, message } = refusal as pg.DatabaseError;
  return severity !== undefined && (code === "28000" || /\b(SSL|TLS)/i.test(message));
}

const UNSUPPORTED = "does not support SSL";

export function isTlsUnsupported(error: unknown): boolean {
  return describeError(error).includes(UNSUPPORTED);
}

export function tlsRemedy(code: string, reason: string): string | undefined {
  if (/SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)|^CERT_SIGNATURE_FAILURE/.test(code))
    return (
      "Unlike psql, connector verifies the server's certificate. Put sslrootcert=FILE in the url, naming the " +
      "certificate of the authority that signed it, or sslrootcert=system if this machine trusts that authority"
    );
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return "Connect by a name that the certificate has, or put sslmode=verify-ca and sslrootcert=FILE in the url";
  return reason.includes(UNSUPPORTED) ? "To connect without encryption, put sslmode=disable in the url" : undefined;
}
