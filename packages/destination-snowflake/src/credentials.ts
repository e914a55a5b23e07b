import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { ConfigError, describeError, hideSecret } from "connector/contracts";
import type { ConnectionOptions } from "snowflake-sdk";
import type { SnowflakeSettings } from "./config.js";

/** Read at each login, so that a key file can be replaced during a run. */
export function credentials(settings: SnowflakeSettings, directory: string): Partial<ConnectionOptions> {
  const { password, token, token_type, private_key, private_key_path = "", private_key_passphrase } = settings;
  if (password) return { password };
  if (token) return { token, authenticator: token_type === "oauth" ? "OAUTH" : "PROGRAMMATIC_ACCESS_TOKEN" };
  // An environment variable often has \n for a line break.
  const pem = private_key?.replaceAll("\\n", "\n") ?? readKeyFile(resolve(directory, private_key_path));
  return { authenticator: "SNOWFLAKE_JWT", privateKey: hideSecret(decrypt(pem, private_key_passphrase)) };
}

function readKeyFile(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (path.includes("PRIVATE KEY")) throw new ConfigError("private_key_path holds a key. Give it as private_key");
    throw new ConfigError(`Cannot read private_key_path: ${describeError(error)}`, { cause: error });
  }
}

/** The driver takes only unencrypted PKCS #8. */
function decrypt(key: string, passphrase = ""): string {
  try {
    return createPrivateKey({ key, passphrase }).export({ format: "pem", type: "pkcs8" }).toString();
  } catch {
    if (!key.includes("ENCRYPTED")) throw new ConfigError("The private key is not in PEM format, or is a public key");
    throw new ConfigError(
      `The private key is encrypted, and private_key_passphrase is ${passphrase ? "wrong" : "missing"}`,
    );
  }
}
