import { fileURLToPath } from "node:url";
import { stringifyJson } from "connector/contracts";
import { expect } from "vitest";
import { createProject } from "./project.js";

export const JSON_SOURCE = fileURLToPath(new URL("json-source.ts", import.meta.url));

/** A project with one stream, `items`. `serve` changes what the source has. */
export function createJsonProject(stream: object, settings: object = {}, connection: object = {}) {
  const project = createProject({
    source: { type: JSON_SOURCE },
    streams: { items: settings },
    retry: { attempts: 1 },
    ...connection,
  });
  let items = { records: [], ...stream };
  const serve = (records: object[], changes: object = {}) => {
    items = { ...items, failAfter: undefined, records, ...changes };
    project.write("source.json", stringifyJson({ items }));
  };
  serve(items.records);
  /** Runs a command that must fail so. */
  const refuses = async (code: number, reason: RegExp, ...args: string[]) =>
    expect(await project.run(...args)).toMatchObject({ code, stderr: expect.stringMatching(reason) });
  /** Runs a command that must succeed and say this. */
  const says = (words: RegExp, ...args: string[]) => refuses(0, words, ...args);
  return {
    ...project,
    serve,
    refuses,
    says,
    set: (changed: object) => project.configure({ streams: { items: changed } }),
  };
}

/** Noon on a day of 2026, counted from 1. */
export const day = (number: number) => new Date(Date.UTC(2026, 0, number, 12)).toISOString().replace(".000", "");

export const times = <Item>(count: number, make: (number: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index + 1));
