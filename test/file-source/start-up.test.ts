import { expect, test } from "vitest";
import { CLEAN, salesProject, serve } from "./support.js";

const TELL_IF_LOADED = `process.on("exit", () => {
  if (Object.keys(require.cache).some((file) => file.endsWith("/undici/index.js")))
    console.error("undici was loaded");
});`;

test.for([
  ["url", true],
  ["path", false],
])("a sync from a %s loads the installed undici: %s", async ([kind, isLoaded]) => {
  const project = salesProject(kind === "url" ? { url: await serve((_, response) => response.end(CLEAN)) } : {});
  project.write("sales.csv", CLEAN);
  project.write("tell.cjs", TELL_IF_LOADED);
  project.env.NODE_OPTIONS = "--require ./tell.cjs";
  const { code, stderr } = await project.run("sync");
  expect([code, stderr.includes("undici was loaded")]).toEqual([0, isLoaded]);
});
