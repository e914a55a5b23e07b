import { hash } from "node:crypto";

/** A Python string literal. JSON's escapes all mean the same in Python. */
export function pythonString(text: string): string {
  // Invisible characters could make the file read differently from how it runs.
  return JSON.stringify(text).replace(/[\p{C}\u2028\u2029]/gu, (character) => {
    return `\\U${(character.codePointAt(0) as number).toString(16).padStart(8, "0")}`;
  });
}

export function pythonList(items: string[]): string {
  return `[${items.join(", ")}]`;
}

export function timedelta(milliseconds: number): string {
  const units = Object.entries({ hours: 3_600_000, minutes: 60_000, seconds: 1000 });
  const [unit, size] = units.find(([, length]) => milliseconds % length === 0) ?? ["milliseconds", 1];
  return `timedelta(${unit}=${milliseconds / size})`;
}

const LONGEST_NAME = 60;

/** A valid name for a DAG, a task, an asset and a file. One that had to change gets a hash, to keep it unique. */
export function identifier(name: string): string {
  const safe = name.replace(/[^a-z\d_-]+/gi, "_").toLowerCase();
  return safe === name && name !== "" && name.length <= LONGEST_NAME
    ? name
    : `${safe.slice(0, LONGEST_NAME)}_${hash("sha256", name).slice(0, 8)}`;
}
