import { asciiJson, type DestinationTraits, type SourceChange, stringifyJson } from "connector/contracts";
import type { Misfit } from "./misfit.js";
import { TOO_WIDE } from "./row-width.js";
import { asText, encloser, isOversized, OVERSIZED } from "./text-cells.js";

/** One entry of `_meta`. */
export interface Change extends SourceChange {
  original?: string;
  /** The original as JSON text in ASCII, where no column could hold it as it is. */
  original_json?: string;
  /** The same for the field's name. */
  field_json?: string;
}

/** Writes `_meta`, which must itself hold nothing that the destination refuses. */
export class MetaCells {
  readonly #missing?: RegExp;
  readonly #enclose: (text: string) => string;

  constructor(traits: DestinationTraits) {
    this.#missing = traits.missingCharacters?.();
    this.#enclose = encloser(traits.quote);
  }

  describe(field: string, value: unknown, misfit: Misfit): Change {
    const change = { field, change: misfit.change, reason: misfit.reason };
    if (misfit === OVERSIZED) return change;
    const original = asText(value);
    return this.#storable(original) === original
      ? { ...change, original }
      : { ...change, original_json: asciiJson(value) };
  }

  write(all: Change[]): string {
    const changes = all.map((change) => this.#storableChange(change));
    const text = stringifyJson({ changes });
    return this.#enclose(isOversized(text) ? stringifyJson({ changes: changes.map(shortened) }) : text);
  }

  /** A source's own entries, and any field's name, may hold anything. */
  #storableChange(change: Change): Change {
    const stored: Record<string, unknown> = { ...change };
    for (const [name, text] of Object.entries(change)) {
      if (typeof text !== "string" || this.#storable(text) === text) continue;
      stored[name] = this.#storable(text);
      stored[`${name}_json`] = asciiJson(text);
    }
    return stored as unknown as Change;
  }

  #storable(text: string): string {
    const repaired = text.replaceAll("\0", "\ufffd").toWellFormed();
    return this.#missing ? repaired.replace(this.#missing, "?") : repaired;
  }
}

/** Drops the original, unless its row was too wide: a destination that limits the width of rows takes a larger `_meta`. */
function shortened(change: Change): Change {
  return change.reason === TOO_WIDE.reason ? change : { ...change, original: undefined, original_json: undefined };
}
