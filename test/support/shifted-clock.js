// Loaded with `node --import`. The process's clock is ahead by the milliseconds in the file `ahead`.
import { readFileSync } from "node:fs";

const RealDate = Date;
const now = () => RealDate.now() + Number(readFileSync("ahead", "utf8"));

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [now()])),
  get: (target, name) => (name === "now" ? now : target[name]),
});
