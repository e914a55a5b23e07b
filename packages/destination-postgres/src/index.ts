import { type DestinationDefinition, hideSecret, secret } from "connector/contracts";
import { duration } from "connector/time";
import { z } from "zod";
import { PostgresDestination } from "./destination.js";
import { LONGEST_NAME } from "./dialect.js";

const config = z.strictObject({
  url: secret()
    .refine(
      // A URL for a Unix socket has no host, which `URL` refuses after a user name.
      (url) => /^postgres(ql)?:\/\//.test(url) && URL.canParse(url.replace("@/", "@localhost/")),
      "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded",
    )
    .overwrite(hidePassword),
  schema: z
    .string()
    .min(1)
    .refine(
      (name) => Buffer.byteLength(name) <= LONGEST_NAME && !name.includes("\0"),
      `expected a name of at most ${LONGEST_NAME} bytes`,
    )
    .default("public")
    .describe("Spelt exactly, and created if it is missing"),
  lock_timeout: duration().prefault("10m").describe("How long to wait for another transaction's lock"),
});

function hidePassword(url: string): string {
  const password = /^[^/]*\/\/[^:/]*:(.*)@/.exec(url)?.[1] ?? /[?&]password=([^&]*)/.exec(url)?.[1] ?? "";
  // Masking a stock password such as "postgres" would garble every message, and no message quotes one.
  if (password.length > "postgres".length) hideSecret(password);
  return url;
}

const postgres: DestinationDefinition<typeof config> = {
  name: "postgres",
  config,
  open: ({ url, schema, lock_timeout }) => new PostgresDestination(url, schema, lock_timeout),
};

export default postgres;
