import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHECKOUT, emptyPackage, offerPrebuiltSqlite, run } from "./install.js";

/** Installs the result of `npm pack` once, outside the checkout. Each test works in a folder below it. */
export default async function installPackedPackage({ provide }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "connector-package-")));
  await offerPrebuiltSqlite(folder);
  const installed = emptyPackage(folder);
  const packed = await run(CHECKOUT, "npm", "pack", "--silent", "--ignore-scripts", "--pack-destination", installed);
  await run(installed, "npm", "install", `./${packed.trim().split("\n").at(-1)}`);
  provide("installed", installed);
  return () => rmSync(folder, { recursive: true, force: true });
}
