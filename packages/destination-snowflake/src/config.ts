import { hideSecret, secret } from "connector/contracts";
import { duration } from "connector/time";
import { z } from "zod";

const CREDENTIALS = ["private_key_path", "private_key", "token", "password"] as const;

const name = z.string().trim().min(1);
// Unlike a token, a password may begin or end with a space.
const phrase = z.string().min(1).overwrite(hideSecret).meta({ writeOnly: true });

export const config = z
  .strictObject({
    account: name.regex(
      /^(?!.*snowflakecomputing)\w[\w.-]*$/i,
      "expected an account identifier such as myorg-myaccount, not a URL",
    ),
    username: name,
    role: name.optional().describe("Default: the user's default role"),
    warehouse: name.optional().describe("Default: the user's default warehouse"),
    database: name,
    schema: name.default("PUBLIC").describe("Created if it is missing"),
    access_url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("For a private link or an emulator"),
    private_key_path: name.optional().describe("A PEM file. A key pair is the recommended way to log in"),
    private_key: secret().optional().describe("The text of that file"),
    private_key_passphrase: phrase.optional(),
    token: secret().optional(),
    token_type: z.enum(["programmatic", "oauth"]).default("programmatic"),
    password: phrase.optional(),
    query_tag: z.string().min(1).max(2000).default("connector"),
    statement_timeout: duration()
      .refine((timeout) => timeout > 0 && timeout < 2 ** 31, "expected a duration above 0 and below 24d")
      .prefault("1h")
      .describe("The deadline of one statement or upload, with all of the driver's retries"),
  })
  .refine(
    (settings) => CREDENTIALS.filter((credential) => settings[credential] !== undefined).length === 1,
    `give exactly one of ${CREDENTIALS.join(", ")}`,
  );

export type SnowflakeSettings = z.output<typeof config>;
