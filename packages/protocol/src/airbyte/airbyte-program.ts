import { ConnectorError, excerpt, type Json, type Program, type SourceContext } from "connector/contracts";
import { ChildFailure, readProgram } from "../child/child-process.js";
import { secretNames } from "../child/config-secrets.js";
import { parseLine } from "../child/parse-line.js";
import type { AirbyteMessage, ErrorTrace } from "./messages.js";
import { RotatedConfig } from "./rotated-config.js";

const SHOWN_LEVELS = ["FATAL", "ERROR", "WARN"];
// The CDK quotes whole replies, headers and all.
const LONGEST_ERROR = 400;

/** Runs an Airbyte connector's commands, and handles the logs, errors and new credentials that any of them may send. */
export class AirbyteProgram {
  #config?: RotatedConfig;

  constructor(
    private readonly program: Program,
    private readonly configured: Record<string, Json>,
    private readonly context: SourceContext,
  ) {}

  /** The first message of a command that has `key`. */
  async answer<Key extends "spec" | "catalog" | "connectionStatus">(
    command: string,
    key: Key,
  ): Promise<NonNullable<AirbyteMessage[Key]>> {
    let answer: AirbyteMessage[Key] | undefined;
    for await (const messages of this.run(command, {}, this.context.signal))
      answer ??= messages.find((message) => message[key])?.[key];
    if (!answer)
      throw new ConnectorError(
        "config",
        `${this.program.command.join(" ")} gave no ${key} for \`${command}\`. Is it an Airbyte source?`,
      );
    return answer;
  }

  /**
   * Throws at the end if the program failed or traced an error. The first error is used, as later ones only summarise.
   */
  async *run(command: string, files: Record<string, unknown>, signal: AbortSignal): AsyncGenerator<AirbyteMessage[]> {
    const { context } = this;
    const config = command === "spec" ? undefined : await this.#loadConfig();
    let firstError: ErrorTrace | undefined;
    try {
      for await (const lines of readProgram(this.program, context, {
        args: [command],
        files: { config: config?.current(), ...files },
        signal,
      })) {
        const messages: AirbyteMessage[] = [];
        try {
          for (const line of lines) {
            const message = parseLine<AirbyteMessage>(line, context.log);
            if (!message) continue;
            messages.push(message);
            if (message.type === "RECORD") continue;
            const { log, trace, control } = message;
            if (log && SHOWN_LEVELS.includes(log.level)) context.log(String(log.message).split("\n")[0] as string);
            firstError ??= trace?.error;
            if (control?.connectorConfig?.config) await config?.replace(control.connectorConfig.config);
          }
        } finally {
          // The checkpoints before a mangled line still hold.
          yield messages;
        }
      }
    } catch (error) {
      if (!(error instanceof ChildFailure && firstError)) throw error;
    }
    if (firstError) throw failureOf(firstError);
  }

  /** The specification comes first, since it says which settings to mask. */
  async #loadConfig(): Promise<RotatedConfig> {
    this.#config ??= new RotatedConfig(this.configured, secretNames(await this.answer("spec", "spec")), this.context);
    return this.#config;
  }
}

function failureOf({ message, internal_message, failure_type, stream_descriptor }: ErrorTrace): ConnectorError {
  const details = [stream_descriptor?.name, message, internal_message?.split("\n")[0]].filter(Boolean);
  return new ChildFailure(
    failure_type === "config_error" ? "config" : "transient",
    excerpt([...new Set(details)].join(": "), LONGEST_ERROR) || "the source failed",
  );
}
