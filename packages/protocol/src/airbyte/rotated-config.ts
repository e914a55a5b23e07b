import { isDeepStrictEqual } from "node:util";
import type { CredentialStore, Json, SourceContext } from "connector/contracts";
import { hideConfigSecrets } from "../child/config-secrets.js";

type Config = Record<string, Json | undefined>;

const isMapping = (value: unknown): value is Config => value?.constructor === Object;

/** The source's version of each setting, except where the user has changed it since. */
function reconcile(configured: Json | undefined, before: Json | undefined, after: Json | undefined): Json | undefined {
  if (isDeepStrictEqual(configured, before)) return after;
  if (!isMapping(configured) || !isMapping(before) || !isMapping(after)) return configured;
  const keys = new Set([...Object.keys(configured), ...Object.keys(after)]);
  return Object.fromEntries([...keys].map((key) => [key, reconcile(configured[key], before[key], after[key])]));
}

/** A source's configuration, with the replacements that the source itself has sent, such as a rotated token. */
export class RotatedConfig {
  readonly #store: CredentialStore;

  constructor(
    private readonly configured: Config,
    private readonly markedSecret: string[],
    context: SourceContext,
  ) {
    // Filed under the secrets alone, so that editing another setting does not bring back a spent token.
    const secrets = hideConfigSecrets(configured, markedSecret);
    this.#store = context.credentials(secrets.length > 0 ? secrets.sort() : configured);
  }

  current(): Json | undefined {
    const stored = this.#store.read() as { before: Config; after: Config } | undefined;
    const config = stored ? reconcile(this.configured, stored.before, stored.after) : this.configured;
    hideConfigSecrets(config, this.markedSecret);
    return config;
  }

  replace(after: Config): Promise<void> {
    hideConfigSecrets(after, this.markedSecret);
    return this.#store.exclusively(async (write) => write({ before: this.configured, after }));
  }
}
