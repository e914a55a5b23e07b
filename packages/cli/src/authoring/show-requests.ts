import { counted, describeError, redact } from "connector/contracts";
import type { ConnectionOptions } from "connector/runner";
import type { Interceptor } from "connector/sdk";
import { formatDuration } from "connector/time";

/** The options, with a log line for each request if `verbose`. Headers are left out, as any may be a credential. */
export function showingRequests(
  options: ConnectionOptions,
  verbose: boolean | undefined,
  show: (message: string) => void = (message) => options.onEvent?.({ type: "log", message }),
): ConnectionOptions {
  const intercept: Interceptor = async ({ method, url, body }, send) => {
    const startedAt = Date.now();
    const log = (outcome: string): void => {
      const request = [method, url.origin + url.pathname + url.search, body].filter(Boolean).join(" ");
      show(redact(`${request} -> ${outcome} (${formatDuration(Date.now() - startedAt)})`));
    };
    try {
      const reply = await send();
      log(`${reply.status}, ${counted(reply.body.length, "byte")}`);
      return reply;
    } catch (error) {
      log((error as Error).name === "AbortError" ? "no longer needed" : describeError(error));
      throw error;
    }
  };
  return verbose ? { ...options, intercept } : options;
}
