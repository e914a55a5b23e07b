import { setTimeout as sleep } from "node:timers/promises";
import {
  ConfigError,
  ConnectorError,
  type CredentialStore,
  type Interceptor,
  type Json,
  parseJson,
  type RequestBudget,
  type Source,
  type SourceContext,
  type SourceDefinition,
  type SourceRecord,
  stringifyJson,
} from "connector/contracts";
import type { Recording } from "./recording.js";

/** What a read would have committed. */
export interface SourceRead {
  records: SourceRecord[];
  state: Json;
  isComplete: boolean;
  ignored: number;
}

/** Opens a source afresh for every read, as a new process would, with its requests going through a recording. */
export class SourceHarness {
  readonly #credentials = memoryStore();
  readonly #budgets = new Map<string, RequestBudget>();

  constructor(
    private readonly definition: SourceDefinition,
    private readonly config: unknown,
    readonly recording: Recording,
    /** The runner's context, where there is one. */
    private readonly host: SourceContext | undefined,
    /** Whether the API is a real one, whose rotated tokens must not be lost. */
    private readonly isLive: boolean,
  ) {}

  async use<Result>(work: (source: Source, signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const closing = new AbortController();
    const signal = AbortSignal.any([closing.signal, ...(this.host ? [this.host.signal] : [])]);
    const cleanUps: (() => Promise<void>)[] = [];
    try {
      const context = this.#context(signal, (cleanUp) => cleanUps.unshift(cleanUp));
      return await work(await this.definition.open(this.config, context), signal);
    } finally {
      closing.abort();
      for (const cleanUp of cleanUps) await cleanUp();
    }
  }

  /** Reads to the end, or is cut off at the first checkpoint for which `stopsAt` holds. */
  read(stream: string, state: Json, now: number, stopsAt?: (state: Json) => boolean): Promise<SourceRead> {
    return this.use(async (source, signal) => {
      const read: SourceRead = { records: [], state, isComplete: false, ignored: 0 };
      const request = { stream, state, incremental: true, now, overlap: 0, buffer: 0 };
      for await (const batch of source.read([request], signal)) {
        for (const record of batch.records) read.records.push(record);
        read.ignored += batch.ignored ?? 0;
        read.isComplete ||= batch.completed?.includes(stream) ?? false;
        const checkpoint = batch.checkpoints?.[stream];
        if (!checkpoint) continue;
        // Through JSON, as a stored state would be.
        read.state = parseJson(stringifyJson(checkpoint.state)) as Json;
        if (!read.isComplete && stopsAt?.(read.state)) return read;
      }
      if (!read.isComplete) throw new ConnectorError("fatal", "the source ended without saying that it is complete");
      return read;
    });
  }

  #context(signal: AbortSignal, onClose: SourceContext["onClose"]): SourceContext {
    const { host, recording } = this;
    const base = host?.http ?? { timeout: 60_000, firstRetryWait: 1000 };
    const serve = recording.interceptor();
    // A reply from the recording costs nothing, so the rate limit is applied here, to real requests alone.
    const limits = new Map<string, [requests: number, period: number]>();
    const intercept: Interceptor = (request, send) =>
      serve(request, async () => {
        const limit = limits.get(request.url.origin);
        const take = (): number => (limit ? this.#budget(request.url.origin).take(...limit) : 0);
        for (let wait = take(); wait > 0; wait = take()) {
          host?.waiting("the rate limit", Date.now() + wait);
          await sleep(wait, undefined, { signal });
        }
        return base.intercept ? base.intercept(request, send) : send();
      });
    const http = { ...base, intercept, ...(recording.isReplay && { firstRetryWait: 0 }) };
    return {
      directory: host?.directory ?? process.cwd(),
      log: () => {},
      waiting: (reason, until) => host?.waiting(reason, until),
      signal,
      http,
      budget: (name) => ({
        take(...limit) {
          limits.set(name, limit);
          return 0;
        },
      }),
      credentials: (configured) => {
        if (!this.isLive) return this.#credentials;
        if (host) return host.credentials(configured);
        throw new ConfigError("This source rotates its tokens, so record it with `connector test`, which stores them");
      },
      onClose,
    };
  }

  #budget(name: string): RequestBudget {
    const budget = this.#budgets.get(name) ?? this.host?.budget(name) ?? memoryBudget();
    this.#budgets.set(name, budget);
    return budget;
  }
}

function memoryBudget(): RequestBudget {
  const sentAt: number[] = [];
  return {
    take(requests, period) {
      const wait = Math.max(0, (sentAt.at(-requests) ?? -Infinity) + period - Date.now());
      if (wait === 0) sentAt.push(Date.now());
      return wait;
    },
  };
}

function memoryStore(): CredentialStore {
  let stored: Json | undefined;
  const write = (value: Json): void => {
    stored = value;
  };
  return { read: () => stored, exclusively: (work) => work(write) };
}
