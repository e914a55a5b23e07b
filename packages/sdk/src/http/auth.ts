import { hideSecret, type Outgoing, type SourceContext } from "connector/contracts";

export interface Auth {
  /** Adds credentials to a request. */
  sign(request: Outgoing, context: SourceContext): void | Promise<void>;
  /** Called when a signed request gets a 401. True if signing it again may help. */
  expire?(request: Outgoing): boolean;
}

export function bearer(token: string): Auth {
  return apiKey(token, { header: "authorization", prefix: "Bearer " });
}

export function apiKey(key: string, place: { header: string; prefix?: string } | { query: string }): Auth {
  hideSecret(key);
  return {
    sign(request) {
      if ("query" in place) request.url.searchParams.set(place.query, key);
      else request.headers[place.header.toLowerCase()] = (place.prefix ?? "") + key;
    },
  };
}

export function basic(user: string, password: string): Auth {
  // Some APIs take their key as the user, with no password or a dummy such as "X".
  hideSecret(password.length > 1 ? password : user);
  return apiKey(Buffer.from(`${user}:${password}`).toString("base64"), { header: "authorization", prefix: "Basic " });
}
