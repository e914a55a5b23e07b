import { counted, describeError, failureKind } from "connector/contracts";
import { Connection, type ConnectionOptions, firstRecords } from "connector/runner";
import type { Output } from "../action.js";
import { askedStreams } from "./read.js";
import { zodSource } from "./zod-source.js";

export function inferSchemas(common: ConnectionOptions, limit: number): Promise<Output> {
  return Connection.use(common, async (connection) => {
    const inferred: { stream: string; records: number; schema: string }[] = [];
    for (const stream of await askedStreams(connection)) {
      try {
        const records = await firstRecords(connection, stream, limit);
        inferred.push({
          stream,
          records: records.length,
          schema: records.length ? zodSource(records) : "z.object({})",
        });
      } catch (error) {
        if (failureKind(error) !== "unavailable") throw error;
        connection.log(`skipped: ${describeError(error)}`, stream);
      }
    }
    return {
      data: inferred,
      lines: () =>
        inferred.flatMap(({ stream, records, schema }) => [
          `// ${stream}, from ${counted(records, "record")}`,
          ...`const ${identifierOf(stream)} = ${schema};\n`.split("\n"),
        ]),
    };
  });
}

function identifierOf(stream: string): string {
  const words = stream.match(/[a-z\d]+/gi) ?? [];
  const name = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
  return /^[A-Z]/.test(name) ? name : `Stream${name}`;
}
