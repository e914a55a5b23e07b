/** The rows of a spool file's text, as `SpoolFile` describes it. */
export function* spoolRows(text: string, quote: string): Generator<(string | null)[]> {
  const separator = /[,\n]|$/g;
  let row: (string | null)[] = [];
  for (let start = 0; start < text.length; ) {
    // A doubled quote reads as the end of one quoted part and the start of the next.
    let end = start;
    while (text[end] === quote) end = text.indexOf(quote, end + 1) + 1 || text.length;
    separator.lastIndex = end;
    const { index } = separator.exec(text) as RegExpExecArray;
    row.push(
      end > start ? text.slice(start + 1, end - 1).replaceAll(quote + quote, quote) : text.slice(start, index) || null,
    );
    if (text[index] === "\n") {
      yield row;
      row = [];
    }
    start = index + 1;
  }
}
