import {
  ConfigError,
  type ConnectorContext,
  type Destination,
  type DestinationDefinition,
  type Interceptor,
  type Json,
  redact,
  type Source,
  type SourceContext,
  type SourceDefinition,
  type StreamInfo,
} from "connector/contracts";
import {
  type ConfigPath,
  type ConnectionSettings,
  credentialStore,
  Ledger,
  Project,
  type StreamSettings,
  streamSchema,
  suggest,
} from "connector/project";
import type { z } from "zod";
import type { RunEvent } from "./events.js";
import { MessageMask } from "./privacy/message-mask.js";
import { configuredPrivacy } from "./privacy/stream-privacy.js";
import { stoppable } from "./stoppable-source.js";

/** Finds a connector by its `type`. Paths start in `directory`. */
export interface Connectors {
  source(type: string, directory: string): Promise<SourceDefinition>;
  destination(type: string, directory: string): Promise<DestinationDefinition>;
}

export interface ConnectionOptions {
  connectors: Connectors;
  /** A YAML file's path, or its contents as an object. Default: `connector.yaml`. */
  config?: string | object;
  /** Optional when there is only one. */
  connection?: string;
  /** Default: all that are configured. */
  streams?: string[];
  /** Aborting commits the last checkpoint and stops. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  /** Hears of credentials that have replaced the configured ones, once they are stored. */
  onRotation?(configured: Json, rotated: Json): void;
  /** Sees each request of the source's HTTP clients. */
  intercept?: Interceptor;
  /** The value of any variable that is not set, for work that contacts nothing. */
  standIn?: string;
}

const BACKOFF_PER_HTTP_WAIT = 10;

/** A connection's settings, with its source, destination and ledger, each opened when first needed. */
export class Connection {
  readonly project: Project;
  readonly name: string;
  readonly settings: ConnectionSettings;
  readonly signal: AbortSignal;
  /** The request budgets that the source has opened, with the monthly quota of those that have one. */
  readonly budgets = new Map<string, number | undefined>();
  readonly mask: MessageMask;
  readonly #cleanUps: (() => unknown)[] = [];
  #source?: { definition: SourceDefinition; opened: Source };
  #destination?: Destination;
  #ledger?: Ledger;

  static async use<Result>(
    options: ConnectionOptions,
    work: (connection: Connection) => Promise<Result>,
  ): Promise<Result> {
    const connection = new Connection(options);
    try {
      return await work(connection);
    } finally {
      for (const cleanUp of connection.#cleanUps.reverse()) await cleanUp();
    }
  }

  private constructor(readonly options: ConnectionOptions) {
    this.project = new Project(options.config, options.standIn);
    this.name = this.project.connectionName(options.connection);
    this.settings = this.project.connection(this.name);
    this.mask = new MessageMask(this.name);
    const closing = new AbortController();
    this.signal = options.signal ? AbortSignal.any([options.signal, closing.signal]) : closing.signal;
    this.onClose(() => closing.abort());
  }

  emit(event: RunEvent): void {
    this.options.onEvent?.(event);
  }

  log(message: string, stream?: string): void {
    this.emit({ type: "log", stream, message: this.mask.apply(redact(message)) });
  }

  onClose(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  /** An error that points into this connection's part of the file. */
  error(path: ConfigPath, message: string, options?: ErrorOptions): ConfigError {
    return this.project.file.error(["connections", this.name, ...path], message, options);
  }

  get ledger(): Ledger {
    if (!this.#ledger) {
      const ledger = new Ledger(this.project.stateDirectory, (message) => this.log(message));
      this.onClose(() => ledger.close());
      this.#ledger = ledger;
    }
    return this.#ledger;
  }

  async source(): Promise<Source> {
    if (!this.#source) {
      const { definition, settings, context } = await this.unopenedSource();
      this.#source = { definition, opened: await definition.open(settings(), context) };
    }
    return this.#source.opened;
  }

  /** All that it takes to open the source. */
  async unopenedSource(): Promise<{ definition: SourceDefinition; settings(): unknown; context: SourceContext }> {
    const definition = await stoppable(this.#find("source", this.options.connectors.source), this.signal);
    const http = {
      timeout: this.settings.request_timeout,
      firstRetryWait: this.settings.retry.backoff / BACKOFF_PER_HTTP_WAIT,
      intercept: this.options.intercept,
    };
    const { command, args, timeout, identity = this.name, catalog_flag: catalogFlag } = this.settings.source;
    const context: SourceContext = {
      ...this.#context(),
      signal: this.signal,
      http,
      budget: (name) => {
        this.budgets.set(name, this.budgets.get(name));
        return {
          take: (requests, period) => this.ledger.budget(name).take(requests, period),
          allowMonthly: (requests) => this.budgets.set(name, requests),
        };
      },
      credentials: (configured) =>
        credentialStore(this.project.credentialsDirectory, configured, this.signal, this.options.onRotation),
      privacyOf: (stream) => configuredPrivacy(this, stream),
      program: command && { command, args, timeout, identity, catalogFlag },
      onClose: (cleanUp) => this.onClose(cleanUp),
    };
    return { definition, settings: () => this.#configOf("source", definition.config), context };
  }

  /** Once the source is open. */
  get sourceKind(): string | undefined {
    return this.#source?.definition.name;
  }

  /** The source's kind and account, which together own a table. */
  async sourceIdentity(): Promise<string> {
    const account = await (await this.source()).identity();
    return [this.sourceKind, account].filter(Boolean).join(" ");
  }

  /** Whether the source is a program that was given no identity, and so goes by the connection's name. */
  get isNamedByConnection(): boolean {
    const { command, identity } = this.settings.source;
    return command !== undefined && identity === undefined;
  }

  /** What this source's `identity` would be in a connection of another name. */
  identityIn(name: string, identity: string): string {
    return this.isNamedByConnection ? identity.slice(0, -this.name.length) + name : identity;
  }

  async destination(): Promise<Destination> {
    if (!this.#destination) {
      const definition = await this.#find("destination", this.options.connectors.destination);
      const context = { ...this.#context(), stateDirectory: this.project.stateDirectory, signal: this.signal };
      const destination = definition.open(this.#configOf("destination", definition.config), context);
      this.onClose(() => destination.close());
      this.#destination = destination;
    }
    return this.#destination;
  }

  /** The streams in the configuration or, if it lists none, all of the source's. */
  async configuredStreams(): Promise<string[]> {
    return this.settings.streams ? Object.keys(this.settings.streams) : (await this.source()).streamNames();
  }

  /** The streams that the command was asked to work on. */
  async selectedStreams(): Promise<string[]> {
    return this.choose(await this.configuredStreams());
  }

  /** Those of the streams that the command named or, if it named none, all of them. */
  choose(configured: string[]): string[] {
    const asked = [...new Set(this.options.streams)];
    const unknown = asked.find((stream) => !configured.includes(stream));
    if (unknown !== undefined)
      throw new ConfigError(`The connection ${this.name} has no stream "${unknown}". ${suggest(unknown, configured)}`);
    return asked.length > 0 ? asked : configured;
  }

  async describe(stream: string, settings = this.streamSettings(stream)): Promise<StreamInfo> {
    return (await this.source()).describe(stream, settings.cursor_field);
  }

  /** A command as the user must type it to reach this connection and, if given, only that stream. */
  readonly spell = (command: string, stream?: string): string => {
    const word = (name: string): string => (/^[\w.-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);
    const connection = this.project.connectionNames.length > 1 ? ` --connection ${word(this.name)}` : "";
    const isOnlyStream = Object.keys(this.settings.streams ?? {}).length === 1;
    return `\`connector ${command}${connection}${stream === undefined || isOnlyStream ? "" : ` --stream ${word(stream)}`}\``;
  };

  streamSettings(stream: string): StreamSettings {
    return this.settings.streams?.[stream] ?? streamSchema.parse({});
  }

  async #find<Definition>(
    side: "source" | "destination",
    find: (type: string, directory: string) => Promise<Definition>,
  ): Promise<Definition> {
    try {
      return await find(this.settings[side].type, this.project.file.directory);
    } catch (error) {
      throw error instanceof ConfigError ? this.error([side, "type"], error.message, { cause: error.cause }) : error;
    }
  }

  #configOf(side: "source" | "destination", schema: z.ZodType): unknown {
    return this.project.file.read(["connections", this.name, side, "config"], schema);
  }

  #context(): ConnectorContext {
    return {
      directory: this.project.file.directory,
      log: (message) => this.log(message),
      waiting: (reason, until) => this.emit({ type: "waiting", reason, until }),
    };
  }
}
