import { type Json, parseJson, stringifyJson } from "connector/contracts";

/** Partitions at the same position share one copy of it. */
export type StoredCursors = [state: Json, partitions: string[]][];

/** A state for each partition. */
export class PartitionCursors {
  readonly #states = new Map<string, string>();
  #lastSet = "";

  constructor(stored: StoredCursors = [], rename: (partition: string) => string = (partition) => partition) {
    for (const [state, partitions] of stored) {
      const text = stringifyJson(state);
      for (const partition of partitions) this.#states.set(rename(partition), text);
    }
  }

  get size(): number {
    return this.#states.size;
  }

  get(partition: string): Json {
    return parseJson(this.#states.get(partition) ?? "null") as Json;
  }

  set(partition: string, state: Json): void {
    const text = stringifyJson(state);
    if (text !== this.#lastSet) this.#lastSet = text;
    if (state === null) this.#states.delete(partition);
    else this.#states.set(partition, this.#lastSet);
  }

  toState(): StoredCursors {
    const groups = new Map<string, string[]>();
    for (const [partition, text] of this.#states) {
      if (!groups.get(text)?.push(partition)) groups.set(text, [partition]);
    }
    return [...groups].map(([text, partitions]) => [parseJson(text) as Json, partitions]);
  }
}
