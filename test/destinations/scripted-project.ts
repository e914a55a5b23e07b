import { type Script, scriptedSource } from "../../packages/testing/src/destination/script.js";
import { createProject } from "../support/project.js";

export { appending, merging } from "../../packages/testing/src/destination/trial.js";

export const numbered = (count: number) => Array.from({ length: count }, (_, id) => ({ id }));

/** A project whose one stream, `items`, plays a script, and the options that run the library on it. */
export function scriptedProject(destination: object, items: Script, connection: object = {}) {
  const project = createProject({
    source: { type: "script" },
    destination,
    commit: { rows: 1 },
    streams: { items: items.settings ?? {} },
    ...connection,
  });
  const logs: string[] = [];
  const options = {
    config: project.config,
    connectors: { source: async () => scriptedSource(new Map([["items", items]])) },
    onEvent: (event) => event.type === "log" && logs.push(event.message),
  };
  const ids = async () => (await project.rows("select id from items order by id")).map(([id]) => ({ id }));
  return { project, options, items, logs, ids };
}
