import { closeSync } from "node:fs";
import { isatty } from "node:tty";

const READER_HAS_GONE = ["EPIPE", "EIO", "ECONNRESET"];

/** A reader such as `head`, or the terminal, may leave before the work ends. The work goes on without it. */
export function outliveReaders(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (!READER_HAS_GONE.includes(error.code ?? "")) throw error;
  });
  // A failure to write the log must not stop a load.
  process.stderr.on("error", () => {});
  process.on("SIGHUP", () => {});
  // At its exit Node restores each terminal that is still open, and aborts if one has hung up.
  const terminals = [0, 1, 2].filter(isatty);
  process.on("exit", () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}
