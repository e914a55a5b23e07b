import { expect, test } from "vitest";
import { failEveryStatement } from "../model/explore.js";
import { KINDS } from "../model/model.js";
import { UNLIMITED } from "./settings.js";

const appliesTo = {
  sync: () => true,
  retain: (kind) => kind !== KINDS.replaced,
  remove: (kind) => kind.write !== "versions",
  backfill: (kind) => kind.cursor === "window",
  clear: (kind) => kind === KINDS.merged,
  hold: (kind) => kind === KINDS.marking,
  restore: (kind) => [KINDS.merged, KINDS.appended].includes(kind),
  erase: (kind) => [KINDS.merged, KINDS.versioned].includes(kind),
  copy: (kind) => kind === KINDS.appended,
};
const cases = Object.entries(appliesTo).flatMap(([command, applies]) =>
  Object.keys(KINDS).flatMap((name) => (applies(KINDS[name]) ? [[command, name]] : [])),
);

test.for(cases)(
  "%s of a %s stream survives a crash, and a lost reply, at every statement",
  UNLIMITED,
  async ([command, kind]) => {
    const tried = await failEveryStatement({ type: "duckdb" }, kind, command, ["crash", "lost"]);
    console.log(`${command}, ${kind}: ${tried} faults`);
    expect(tried).toBeGreaterThan(10);
  },
);
