import type { SourceRecord } from "connector/contracts";
import { hasMembers, jsonIn } from "./json-text.js";
import { isCloseTo, isTypoOf, lettersOf, splitKeys, startsWithKeys } from "./names.js";
import type { Privacy, WrittenPath } from "./privacy.js";

/** A path that has matched nothing yet. */
export interface Unmatched extends WrittenPath {
  keys: string[];
  /** What in the records suggests that it is wrong. */
  doubt?: string;
}

/** A place in the records. Each is compared with the paths only when it is first met. */
interface Place {
  keys: string[];
  members: Map<string, Place>;
  hasHeldScalar?: true;
}

const DEEPEST = 20;
const MOST_PLACES = 10_000;
/** What JSONPath and the like write for the root, or for an array's items. */
const NOT_A_KEY = /^(?:\d*|[*$])$/;
const INDEX = /\[[\d*]*\]/g;

/** Looks in a stream's records for the paths that its schema could not confirm. */
export class PathWatch {
  unmatched: Unmatched[];
  sawRecords = false;
  readonly #protected: string[][];
  readonly #root: Place = { keys: [], members: new Map() };
  #places = 0;

  constructor({ unconfirmed, excluded, hashed }: Privacy) {
    this.unmatched = unconfirmed.map(({ setting, written }) => ({ setting, written, keys: splitKeys([written]) }));
    this.#protected = [...excluded, ...hashed].map(splitKeys);
  }

  get doubted(): Unmatched | undefined {
    return this.unmatched.find(({ doubt }) => doubt);
  }

  see(records: SourceRecord[]): void {
    for (const record of records) {
      if (this.unmatched.length === 0) return;
      this.sawRecords = true;
      if (hasMembers(record)) this.#visit(record, this.#root, 0);
    }
  }

  #visit(value: unknown, place: Place, depth: number): void {
    if (value === null || value === undefined || value === "" || depth > DEEPEST) return;
    const held = typeof value === "string" ? jsonIn(value) : undefined;
    if (held !== undefined) this.#visit(held, place, depth + 1);
    else if (Array.isArray(value)) for (const item of value) this.#visit(item, place, depth + 1);
    else if (!hasMembers(value)) this.#meetScalar(place);
    else
      for (const name in value) this.#visit(value[name], place.members.get(name) ?? this.#meet(place, name), depth + 1);
  }

  #meet(outer: Place, name: string): Place {
    const keys = [...outer.keys, ...splitKeys([name])];
    const place: Place = { keys, members: new Map() };
    if (this.#places++ < MOST_PLACES) outer.members.set(name, place);
    this.unmatched = this.unmatched.filter((path) => !startsWithKeys(keys, path.keys));
    if (this.#protected.some((path) => startsWithKeys(keys, path))) return place;
    for (const path of this.unmatched)
      if (mayMean(path.keys, keys)) path.doubt ??= `there is "${keys.join(".")}". Did you mean that?`;
    return place;
  }

  #meetScalar(place: Place): void {
    if (place.hasHeldScalar) return;
    place.hasHeldScalar = true;
    for (const path of this.unmatched)
      if (startsWithKeys(path.keys, place.keys))
        path.doubt ??= `"${place.keys.join(".")}" holds a plain value, with no keys in it.`;
  }
}

/** Whether `found` is `written` but for its spelling, or for levels that were left out. */
function mayMean(written: string[], found: string[]): boolean {
  const wanted = written.map((key) => key.replace(INDEX, "")).filter((key) => !NOT_A_KEY.test(key));
  if (lettersOf(wanted.join("")) === lettersOf(found.join(""))) return true;
  const [last = "", lastFound = ""] = [wanted.at(-1), found.at(-1)];
  let matched = 0;
  for (const key of found.slice(0, -1))
    if (matched < wanted.length - 1 && isTypoOf(wanted[matched] as string, key)) matched++;
  if (matched < wanted.length - 1) return false;
  return wanted.length === found.length ? isCloseTo(last, lastFound) : lettersOf(last) === lettersOf(lastFound);
}
