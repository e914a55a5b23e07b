export interface Outgoing {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: string;
  /** It asks for an OAuth token. */
  isSignIn?: boolean;
}

export interface Incoming {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
}

/** Stands between every client of a source and the network, to show, record or replay its requests. */
export type Interceptor = (request: Outgoing, send: () => Promise<Incoming>) => Promise<Incoming>;

/** An API's allowance of requests. */
export interface RequestBudget {
  /** Spends one request and returns 0 or, if `requests` were spent in the last `period` ms, returns the wait in ms. */
  take(requests: number, period: number): number;
  /** Records how many requests the API allows in a month. */
  allowMonthly?(requests: number): void;
}

/** Names a request without its query, where a key may travel. */
export function requestLabel({ method, url }: Outgoing): string {
  return `${method} ${url.origin}${url.pathname}`;
}
