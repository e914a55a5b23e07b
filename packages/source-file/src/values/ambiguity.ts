/** A value with two readings. Its message gives both, and the setting that chooses. */
export class Ambiguous extends Error {
  constructor(
    message: string,
    /** The message for a value that may be protected, which its readings would give away. */
    readonly withoutValues: string = message,
  ) {
    super(message);
  }

  static between(one: unknown, other: unknown, advice: string): Ambiguous {
    return new Ambiguous(`could be ${one} or ${other}. ${advice}`, `can be read in two ways. ${advice}`);
  }
}

/** Which of two conventions a column follows, as far as its values with only one reading have shown. */
export class Convention<Choice> {
  readonly #seen = new Set<Choice>();

  saw(choice: Choice): void {
    this.#seen.add(choice);
  }

  /** Undefined if the column has shown neither, or both. */
  get settled(): Choice | undefined {
    return this.#seen.size === 1 ? this.#seen.values().next().value : undefined;
  }
}
