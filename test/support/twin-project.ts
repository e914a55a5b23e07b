import { query } from "connector";
import { stringifyJson } from "connector/contracts";
import { expect } from "vitest";
import { stringify } from "yaml";
import { JSON_SOURCE } from "./json-project.js";
import { createProject } from "./project.js";

/** A project with the stream `items` in two connections: `main`, and `twin`, which differs from it as `twin` says. */
export function createTwinProject(stream: object, main: object = {}, twin: object = {}) {
  const project = createProject();
  const configure = (mainChanges = {}, twinChanges = {}) => {
    const first = {
      source: { type: JSON_SOURCE },
      streams: { items: {} },
      retry: { attempts: 1 },
      ...main,
      ...mainChanges,
    };
    const second = {
      ...first,
      destination: { type: "duckdb", config: { path: "twin.duckdb" } },
      ...twin,
      ...twinChanges,
    };
    project.write(
      "connector.yaml",
      stringify({ connections: { main: first, twin: second } }, { aliasDuplicateObjects: false }),
    );
  };
  configure();
  return {
    ...project,
    configure,
    serve: (records: object[], changes = {}) =>
      project.write("source.json", stringifyJson({ items: { ...stream, records, ...changes } })),
    rowsOf: async (connection: string, sql: string) => (await query({ config: project.config, connection, sql })).rows,
    /** Runs a command that must fail so. */
    refuses: async (code: number, reason: RegExp, ...args: string[]) =>
      expect(await project.run(...args)).toMatchObject({ code, stderr: expect.stringMatching(reason) }),
  };
}
