// A source or destination package may bring its own copy of this one. The copies find each other by registered
// symbols, which no JSON can spell. Other releases rely on these names, and on the shape of what they name.
const keyOf = (name: string): symbol => Symbol.for(`connector.${name}`);

/** State that every copy in the process shares. The first copy to ask supplies it. */
export function sharedByCopies<State extends object>(name: string, initial: State): State {
  const everywhere = globalThis as Record<symbol, State | undefined>;
  everywhere[keyOf(name)] ??= initial;
  return everywhere[keyOf(name)] as State;
}

/** Makes `instanceof type` true for instances from any copy. Subclasses keep the ordinary test. */
export function recogniseAcrossCopies(name: string, type: abstract new (...args: never[]) => object): void {
  const brand = keyOf(name);
  Object.defineProperty(type.prototype, brand, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      if (typeof value !== "object" || value === null) return false;
      return this === type ? brand in value : Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}
