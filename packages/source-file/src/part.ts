import { ConnectorError, type SourceRecord, type StreamRequest } from "connector/sdk";

/** The stream's request or, for a check, only its privacy. */
export type PartRequest = Pick<StreamRequest, "privacy">;

/** One of the files, or the sheet, that a stream reads. */
export interface Part {
  /** Names it in messages, so it holds no secret. */
  label: string;
  /** Reads no further than it takes to know the names. */
  fieldNames(signal: AbortSignal): Promise<string[]>;
  /** Whether a record may have fields beyond those. */
  isOpen: boolean;
  /** Throws unless the whole part was read. */
  records(signal: AbortSignal, request: PartRequest): AsyncIterable<SourceRecord[]>;
}

/** A fault in a part. It fails that stream alone, and is not retried. The stream adds which part it was. */
export class BadFile extends ConnectorError {
  constructor(message: string) {
    super("fatal", message);
  }
}
