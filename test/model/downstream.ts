import { expect } from "vitest";

/** An incremental model on a table with `deletes: mark`, which reads only the rows loaded since it last ran. */
export class Downstream {
  readonly #rows = new Map();
  #loadedUpTo = -Infinity;

  /** `all` is the table, as identity, value, `_loaded_at` and `_deleted_at`. Afterwards the two must agree. */
  run(all) {
    for (const [identity, value, , deletedAt] of all.filter(
      ([, , loadedAt]) => Date.parse(loadedAt) > this.#loadedUpTo,
    )) {
      if (deletedAt === null) this.#rows.set(identity, value);
      else this.#rows.delete(identity);
    }
    this.#loadedUpTo = Math.max(this.#loadedUpTo, ...all.map(([, , loadedAt]) => Date.parse(loadedAt)));
    expect(this.#rows).toEqual(
      new Map(all.flatMap(([identity, value, , deletedAt]) => (deletedAt ? [] : [[identity, value]]))),
    );
  }
}
