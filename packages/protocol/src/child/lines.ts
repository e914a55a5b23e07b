import { ConnectorError } from "connector/contracts";

const LONGEST_LINE = 128 * 2 ** 20;
const NEWLINE = 10;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Yields each chunk's complete lines as one array, since a promise for every line would cost more than parsing it. */
export async function* lineBatches(chunks: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  let partial: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE);
    size += end < 0 ? chunk.length : chunk.indexOf(NEWLINE);
    if (size > LONGEST_LINE)
      throw new ConnectorError("fatal", `a line is over the limit of ${LONGEST_LINE / 2 ** 20} MiB`);
    if (end < 0) {
      partial.push(chunk);
    } else {
      const first = chunk.indexOf(NEWLINE);
      const rest = first < end ? utf8.decode(chunk.subarray(first + 1, end)).split("\n") : [];
      yield [utf8.decode(Buffer.concat([...partial, chunk.subarray(0, first)])), ...rest];
      partial = [chunk.subarray(end + 1)];
      size = chunk.length - end - 1;
    }
  }
  if (size > 0) yield [utf8.decode(Buffer.concat(partial))];
}
