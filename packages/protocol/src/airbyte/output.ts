import { once } from "node:events";
import type { Writable } from "node:stream";
import { describeError, failureKind, type Json, parseJson, stringifyJson } from "connector/contracts";
import { z } from "zod";
import type { Descriptor } from "./messages.js";

const FAILURE_TYPES: Record<string, string> = {
  config: "config_error",
  transient: "transient_error",
  busy: "transient_error",
};

/** Writes protocol messages, one to a line. */
export class ProtocolOutput {
  constructor(private readonly out: Writable) {}

  send(message: object): void {
    this.out.write(`${stringifyJson(message)}\n`);
  }

  /** Waits while the reader is behind. */
  async sendLines(lines: string): Promise<void> {
    if (!this.out.write(lines)) await once(this.out, "drain");
  }

  log(message: string): void {
    this.send({ type: "LOG", log: { level: "INFO", message } });
  }

  status(stream_descriptor: Descriptor, status: "STARTED" | "COMPLETE" | "INCOMPLETE"): void {
    this.#trace({ type: "STREAM_STATUS", stream_status: { stream_descriptor, status } });
  }

  error(error: unknown, stream_descriptor?: Descriptor): void {
    const failure_type = FAILURE_TYPES[failureKind(error)] ?? "system_error";
    this.#trace({ type: "ERROR", error: { message: describeError(error), failure_type, stream_descriptor } });
  }

  spec(config: z.ZodType, isDestination: boolean): void {
    const connectionSpecification = z.toJSONSchema(config, {
      io: "input",
      target: "draft-7",
      unrepresentable: "any",
      override({ jsonSchema }) {
        if (jsonSchema.writeOnly) jsonSchema.airbyte_secret = true;
      },
    });
    const modes = isDestination && {
      supportsIncremental: true,
      supported_destination_sync_modes: ["append", "append_dedup", "overwrite"],
    };
    this.send({ type: "SPEC", spec: { connectionSpecification, ...modes } });
  }

  /** Hands a rotated refresh token to the platform, whose containers keep no files. */
  rotation(config: unknown, configured: Json, rotated: Json): void {
    const [spent, fresh] = [
      (configured as { refreshToken?: string }).refreshToken,
      (rotated as { refresh?: string }).refresh,
    ];
    if (spent === undefined || fresh === undefined || spent === fresh) return;
    const replaced = parseJson(stringifyJson(config).replaceAll(JSON.stringify(spent), () => JSON.stringify(fresh)));
    this.send({
      type: "CONTROL",
      control: { type: "CONNECTOR_CONFIG", emitted_at: Date.now(), connectorConfig: { config: replaced } },
    });
  }

  /** The protocol reports a failed check as a status, not as an error. */
  async connectionStatus(check: () => Promise<unknown>): Promise<void> {
    const connectionStatus = await check().then(
      () => ({ status: "SUCCEEDED" }),
      (error: unknown) => ({ status: "FAILED", message: describeError(error) }),
    );
    this.send({ type: "CONNECTION_STATUS", connectionStatus });
  }

  #trace(trace: object): void {
    this.send({ type: "TRACE", trace: { emitted_at: Date.now(), ...trace } });
  }
}
