import { createHmac, hash } from "node:crypto";
import { SOURCE_CHANGES, type SourceChange, type SourceRecord, stringifyJson } from "connector/contracts";
import { hasMembers, jsonIn } from "../privacy/json-text.js";
import { isSpellingOf, joinedPath, lettersOf, splitKeys } from "../privacy/names.js";
import { asText } from "./text-cells.js";

/** A top-level field's name, then the keys below it. Arrays and JSON text on the way are searched too. */
export type FieldPath = [field: string, ...keys: string[]];

export interface FilterRules {
  excluded: FieldPath[];
  hashed: FieldPath[];
  /** Undefined for plain SHA-256. */
  salt: string | undefined;
  /** The stream's fields. Each is changed only by a path that begins with exactly its name. */
  declared: string[];
}

type Change = (value: unknown) => unknown;
type Spellings = [FieldPath, ...FieldPath[]];
type WithChanges = SourceRecord & { [SOURCE_CHANGES]?: SourceChange[] };

/** What to do at the end of a path, and with text on the way that names the next key but cannot be searched. */
interface Action {
  atEnd: Change;
  unsearchable: Change;
}

// Limits the cache of keys, which objects that are keyed by ids would grow without end.
const MOST_REMEMBERED_KEYS = 10_000;

/** What `hash_columns` stores. */
export function hashedText(text: string, salt: string | undefined): string {
  return salt ? createHmac("sha256", salt).update(text).digest("hex") : hash("sha256", text);
}

/** Returns a function that tells `visit` each value that a record has at a path, found as the privacy settings would. */
export function pathVisitor(path: string[], visit: (value: unknown) => void): (record: unknown) => void {
  const atEnd: Change = (value) => {
    visit(value);
    return value;
  };
  return at(path, { atEnd, unsearchable: (value) => value });
}

/** Returns copies of records without their excluded values and with the hashed ones replaced. */
export function privacyFilter(
  { excluded, hashed, salt, declared }: FilterRules,
  onProtected: (value: unknown) => void,
): (record: SourceRecord) => SourceRecord {
  const digest: Change = (value) => (value === null || value === undefined ? value : hashedText(asText(value), salt));
  let flags: SourceChange[] = [];
  const changeFor = (spellings: Spellings, replace: Change): Change => {
    const actionOn = (field: string): Action => ({
      atEnd(value) {
        onProtected(value);
        return replace(value);
      },
      unsearchable() {
        flags.push({ field, change: "nulled", reason: "text that is not JSON may hold a protected value" });
        return null;
      },
    });
    const [first] = spellings;
    return inMembers((name) => {
      const own = spellings.find(([field]) => field === name);
      if (own) return at(own.slice(1), actionOn(name));
      return declared.includes(name) ? undefined : under(name, splitKeys(first), actionOn(first[0]));
    });
  };
  const changes = [
    ...bySpelling(excluded).map((spellings) => changeFor(spellings, () => undefined)),
    ...bySpelling(hashed).map((spellings) => changeFor(spellings, digest)),
  ];
  return (record) => {
    const changed = changes.reduce<unknown>((value, change) => change(value), record) as WithChanges;
    const given = changed?.[SOURCE_CHANGES];
    if (!given && flags.length === 0) return changed;
    // A source's own note of a change may quote the original value, so only these members are kept.
    const all = [...(given ?? []).map(({ field, change, reason }) => ({ field, change, reason })), ...flags];
    flags = [];
    return { ...changed, [SOURCE_CHANGES]: all };
  };
}

/** The spellings of a path are applied as one, or a value that several of them cover would be hashed twice. */
function bySpelling(paths: FieldPath[]): Spellings[] {
  const groups = new Map<string, Spellings>();
  for (const path of paths) groups.set(joinedPath(path), [path, ...(groups.get(joinedPath(path)) ?? [])]);
  return [...groups.values()];
}

function at(keys: string[], action: Action): Change {
  if (keys[0] === undefined) return action.atEnd;
  const next = lettersOf(keys[0]);
  const inObject = inMembers((name) => under(name, keys, action));
  const change: Change = (value) => {
    if (Array.isArray(value)) {
      const items = value.map(change);
      return items.every((item, index) => item === value[index]) ? value : items;
    }
    if (typeof value !== "string") return inObject(value);
    const held = jsonIn(value);
    if (held === undefined) return lettersOf(value).includes(next) ? action.unsearchable(value) : value;
    const changed = change(held);
    return changed === held ? value : stringifyJson(changed);
  };
  return change;
}

/** What to do with the member of this name. Every spelling counts, so that a source which alters one leaks nothing. */
function under(name: string, keys: string[], action: Action): Change | undefined {
  const own = splitKeys([name]);
  const isOnPath = own.slice(0, keys.length).every((key, index) => isSpellingOf(key, keys[index] as string));
  return isOnPath ? at(keys.slice(own.length), action) : undefined;
}

/** Changes a copy of an object, or returns the object itself if nothing in it changes. */
function inMembers(changeOf: (name: string) => Change | undefined): Change {
  const known = new Map<string, Change | null>();
  return (value) => {
    if (!hasMembers(value) || Array.isArray(value)) return value;
    let copy = value;
    for (const name in value) {
      let change = known.get(name);
      if (change === undefined) {
        change = changeOf(name) ?? null;
        if (known.size < MOST_REMEMBERED_KEYS) known.set(name, change);
      }
      if (!change) continue;
      const changed = change(value[name]);
      if (changed !== value[name]) copy = { ...copy, [name]: changed };
    }
    return copy;
  };
}
