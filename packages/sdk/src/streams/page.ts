import type { Json, SourceRecord, TimeRange } from "connector/contracts";

/** Records, and perhaps the state that covers them and all before them. */
export interface Page {
  records: SourceRecord[];
  state?: Json;
  position?: string;
  progress?: number;
  window?: TimeRange;
  /** How many records the API sent that the request had excluded. They are not among `records`. */
  ignored?: number;
  /** What the read has left out because it is unavailable: see `Batch.unread`. */
  unread?: string;
}

/** Records, and what `read` needs to go on after them. */
export interface Resumable {
  records: SourceRecord[];
  resume?: Json;
  /** What the read has left out because it is unavailable: see `Batch.unread`. */
  unread?: string;
}
