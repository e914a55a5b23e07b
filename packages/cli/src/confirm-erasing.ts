import { createInterface } from "node:readline/promises";
import { ConnectorError, printable } from "connector/contracts";

/** Throws unless a person at the terminal agrees. */
export async function confirmErasing(warning: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new ConnectorError("needs-person", `${warning} Nothing was erased: to go ahead, add --yes`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    // Ctrl-C and Ctrl-D close it without an answer.
    terminal.once("close", () => resolve(""));
    terminal.question(`${printable(warning)}\nErase? [y/N] `).then(resolve, () => resolve(""));
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new ConnectorError("needs-person", "Nothing was erased");
}
