import { fileURLToPath } from "node:url";
import { DateTime } from "luxon";
import { createProject } from "../support/project.js";

const SOURCE = fileURLToPath(new URL("time-source.ts", import.meta.url));
const CHICAGO = "America/Chicago";
export const APPENDING = { deduplication: { strategy: "none" } };

const inChicago = (instant: number) => DateTime.fromMillis(instant, { zone: CHICAGO });
export const iso = (instant: number) => new Date(instant).toISOString().replace(".000", "");
export const spelled = (format: string) => (instant: number) => inChicago(instant).toFormat(format);

/** Records at even intervals, with ids from 0. */
export function series(
  first: string,
  count: number,
  interval: number,
  spell: (instant: number, id: number) => unknown,
) {
  return Array.from({ length: count }, (_, id) => {
    const instant = Date.parse(first) + id * interval;
    return { instant, record: { id, stamp: spell(instant, id) } };
  });
}

export function timeProject({ options = {}, ...config }, entries, settings = {}, connection = {}, topLevel = {}) {
  const sourceWith = (changed = {}, more = {}) => ({
    type: SOURCE,
    config: {
      ...config,
      ...more,
      options: { start: "2025-10-01", zone: CHICAGO, step: "999d", ...options, ...changed },
    },
  });
  const project = createProject({ source: sourceWith(), streams: { items: settings }, ...connection }, topLevel);
  const serve = (served) => project.write("items.json", JSON.stringify(served));
  serve(entries);
  return {
    ...project,
    serve,
    setOptions: (changed, more?) => project.configure({ source: sourceWith(changed, more) }),
    column: async (name) => (await project.rows(`select ${name} from items order by id`)).flat(),
  };
}
