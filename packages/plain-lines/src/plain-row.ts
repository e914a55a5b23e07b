/** A line that is already the CSV to be loaded. It travels among a page's records, in place of one. */
export class PlainRow {
  [field: string]: unknown;

  constructor(readonly csv: string) {}
}
