import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { sharedByCopies } from "./copies.js";

const FRAME = /^ +at (?:async )?(?:.*? \()?(.+):(\d+):\d+\)?$/gm;
const INSTALLED_PACKAGE = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;
// This product, when it runs from a checkout.
const OWN_BUNDLE = /[\\/]dist[\\/]bundle[\\/]/;

const userPackages = sharedByCopies("userPackages", new Set<string>());

/** The folder of the installed package that holds a file. All files that are not installed count as one package. */
function packageOf(path: string): string {
  return INSTALLED_PACKAGE.exec(path)?.[0] ?? (OWN_BUNDLE.test(path) ? "connector" : "");
}

const pathOf = (file: string): string => (file.startsWith("file:///") ? fileURLToPath(file) : file);

/** Says that a file is a user's source or destination, so that bugs in its package are traced to their line. */
export function markUserCode(file: string): void {
  userPackages.add(packageOf(pathOf(file)));
}

/** The `file:line` of user code that is nearest to where the error was made. Columns do not survive compiling. */
export function userLineOf({ stack = "", message }: Error): string | undefined {
  // A message may quote data that looks like a stack.
  for (const [, file = "", line] of stack.replace(message, "").matchAll(FRAME)) {
    const path = pathOf(file);
    if (isAbsolute(path) && userPackages.has(packageOf(path))) return `${path}:${line}`;
  }
  return undefined;
}
