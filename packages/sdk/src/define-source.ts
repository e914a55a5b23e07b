import {
  type Batch,
  ConfigError,
  ConnectorError,
  type SourceContext,
  type SourceDefinition,
  type StreamRequest,
} from "connector/contracts";
import type { z } from "zod";
import type { Stream } from "./define-stream.js";

export interface SourceOptions<Config extends z.ZodType, Client> {
  name: string;
  config: Config;
  /** Builds what the functions below share. Without it they are handed the configuration. */
  connect?(config: z.output<Config>, context: SourceContext): Client | Promise<Client>;
  /** Says that `connect` contacts nothing, so that `schedule preview` may call it to learn the streams' windows. */
  opensOffline?: boolean;
  /** The keys are the streams' names. Make no request here: `status` calls it too. */
  streams(client: Client, context: SourceContext): Record<string, Stream>;
  /** Whose data this is, such as an account id, so that two accounts never load into one table. */
  identity?(client: Client): string | Promise<string>;
  /** Throws unless the source can be read. Default: read the first page of the first stream. */
  check?(client: Client): Promise<unknown>;
}

export function defineSource<Config extends z.ZodType, Client = z.output<Config>>(
  options: SourceOptions<Config, Client>,
): SourceDefinition<Config> {
  return {
    name: options.name,
    config: options.config,
    opensOffline: options.opensOffline ?? !options.connect,
    async open(config, context) {
      const client = options.connect ? await options.connect(config, context) : (config as Client);
      const streams = new Map(Object.entries(options.streams(client, context)));
      const named = (name: string): Stream => {
        const stream = streams.get(name);
        if (!stream) throw new ConfigError(`The source ${options.name} has no stream "${name}"`);
        return stream;
      };
      return {
        identity: async () => (await options.identity?.(client)) ?? "",
        streamNames: async () => [...streams.keys()],
        describe: async (name) => named(name).describe(),
        rangesToRead: async (request) => named(request.stream).rangesToRead?.(request),
        async check() {
          const [first] = streams;
          if (options.check) await options.check(client);
          else if (first) await readFirstPage(...first, context);
        },
        async *read(requests, signal) {
          for (const request of requests) yield* batchesOf(named(request.stream), request, signal, context);
        },
      };
    },
  };
}

async function* batchesOf(
  stream: Stream,
  request: StreamRequest,
  signal: AbortSignal,
  context: SourceContext,
): AsyncGenerator<Batch> {
  let ignored = 0;
  for await (const page of stream.read(request, signal)) {
    const { records, state, position, progress, window, unread } = page;
    if (!Array.isArray(records))
      throw new ConnectorError("fatal", "A stream must yield arrays of records, not one record at a time");
    ignored += page.ignored ?? 0;
    const checkpoints = state === undefined ? undefined : { [request.stream]: { state, position } };
    yield { stream: request.stream, records, checkpoints, progress, window, unread };
  }
  if (ignored > 0)
    context.log(`${request.stream}: left out ${ignored} of the API's records, as they lay outside the range asked for`);
  yield { stream: request.stream, records: [], completed: [request.stream], ignored };
}

async function readFirstPage(name: string, stream: Stream, { signal, privacyOf }: SourceContext): Promise<void> {
  const request = { stream: name, state: null, incremental: true, now: Date.now(), overlap: 0, buffer: 0 };
  for await (const _page of stream.read({ ...request, privacy: privacyOf?.(name) }, signal)) return;
}
