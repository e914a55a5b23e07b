// undici's index also loads fetch, WebSocket, caches and mocks, which triples the time that it takes.
import type { Agent } from "undici";
// @ts-expect-error: only the index has types
import request from "undici/lib/api/api-request.js";
// @ts-expect-error: only the index has types
import BareAgent from "undici/lib/dispatcher/agent.js";

export type RequestAgent = Pick<Agent, "request" | "destroy">;

export function createAgent(options: Agent.Options): RequestAgent {
  return Object.assign(new BareAgent(options), { request });
}
