import { ConfigError, hideSecret, type SourceContext } from "connector/contracts";
import { type Auth, basic } from "./auth.js";
import { HttpClient } from "./client.js";
import { HttpError } from "./http-error.js";

export interface ClientCredentials {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  /** Where the token request carries the client's id and secret. Default: `body`. */
  clientAuth?: "body" | "basic";
}

export interface RefreshCredentials extends Omit<ClientCredentials, "clientSecret"> {
  clientSecret?: string;
  refreshToken: string;
}

type Tokens = { access: string; renewAt?: number; refresh?: string };

const USED_SHARE_OF_LIFETIME = 0.9;

/** OAuth's client credentials grant. Requests share one token, and one renewal. */
export function clientCredentials(client: ClientCredentials): Auth {
  hideSecret(client.clientSecret);
  const advice = "OAuth sign-in failed, so check the client id, its secret and the token URL";
  return renewing(client, (http) => requestTokens(http, client, { grant_type: "client_credentials" }, advice));
}

/** OAuth's refresh token grant. Runs refresh one at a time, and store each new token before they use it. */
export function refreshToken(client: RefreshCredentials): Auth {
  const { tokenUrl, clientId, clientSecret = "", refreshToken: configured } = client;
  hideSecret(clientSecret);
  hideSecret(configured);
  const advice = "The refresh token was refused. Authorise the application again, and configure its new refresh token";
  return renewing(client, (http, spent) => {
    const store = http.context.credentials({ tokenUrl, clientId, refreshToken: configured });
    const refreshing = store.exclusively(async (write) => {
      const stored = store.read() as Tokens | undefined;
      const refresh = hideSecret(stored?.refresh ?? configured);
      if (stored && hideSecret(stored.access) !== spent && isFresh(stored)) return stored;
      const grant = { grant_type: "refresh_token", refresh_token: refresh };
      // Stopping the job must not drop a reply that holds the only valid token.
      const issued = await requestTokens(http, client, grant, advice, new AbortController().signal);
      const tokens = { ...issued, refresh: issued.refresh ?? refresh };
      write(tokens);
      return tokens;
    });
    http.context.onClose(async () => void (await refreshing.catch(() => {})));
    return refreshing;
  });
}

function isFresh({ renewAt = Infinity }: Tokens): boolean {
  return Date.now() < renewAt;
}

function renewing(
  { tokenUrl, clientId, clientSecret = "", clientAuth }: Omit<RefreshCredentials, "refreshToken">,
  obtain: (http: HttpClient, spent: string | undefined) => Promise<Tokens>,
): Auth {
  const auth = clientAuth === "basic" ? basic(clientId, clientSecret) : undefined;
  let http: HttpClient | undefined;
  let tokens: Tokens | undefined;
  let renewal: Promise<Tokens> | undefined;
  return {
    async sign(request, context: SourceContext) {
      if (!tokens || !isFresh(tokens)) {
        if (http?.context !== context) http = new HttpClient({ baseUrl: tokenUrl, auth, isSignIn: true }, context);
        renewal ??= obtain(http, tokens?.access).finally(() => {
          renewal = undefined;
        });
        tokens = await renewal;
      }
      request.headers.authorization = `Bearer ${tokens.access}`;
    },
    expire(request) {
      if (tokens && request.headers.authorization === `Bearer ${tokens.access}`) tokens = { ...tokens, renewAt: 0 };
      return true;
    },
  };
}

async function requestTokens(
  http: HttpClient,
  { tokenUrl, clientId, clientSecret, clientAuth, scope }: Omit<RefreshCredentials, "refreshToken">,
  grant: Record<string, string>,
  advice: string,
  signal?: AbortSignal,
): Promise<Tokens> {
  const body = new URLSearchParams(grant);
  if (clientAuth !== "basic") body.set("client_id", clientId);
  if (clientAuth !== "basic" && clientSecret) body.set("client_secret", clientSecret);
  if (scope) body.set("scope", scope);
  const reply = await http
    .json<{ access_token?: string; refresh_token?: string; expires_in?: number } | null>({ path: "", body, signal })
    .catch((error: unknown) => {
      if (!(error instanceof HttpError) || error.kind === "transient") throw error;
      throw new ConfigError(`${advice}: ${error.message}`, { cause: error });
    });
  if (!reply?.access_token) throw new ConfigError(`${advice}: ${tokenUrl} gave no access_token`);
  const lifetime = Number(reply.expires_in) * 1000;
  return {
    access: hideSecret(reply.access_token),
    renewAt: lifetime > 0 ? Date.now() + Math.round(lifetime * USED_SHARE_OF_LIFETIME) : undefined,
    refresh: reply.refresh_token ? hideSecret(reply.refresh_token) : undefined,
  };
}
