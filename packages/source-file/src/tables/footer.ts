import Papa from "papaparse";
import { BadFile } from "../part.js";
import { type DataRow, filledCells, isBlankRow } from "./row.js";

const TOTAL = /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale?|totaal):?$/i;

/** Holds back a table's last rows, since only its end shows whether they are a footer. */
export class Footer {
  #held: DataRow[] = [];

  constructor(private readonly rowCount: number | undefined) {}

  /** The rows, in order, that are now known to lie above the footer. */
  release(more: DataRow[]): DataRow[] {
    const rows = this.#held.concat(more);
    let start = rows.length;
    for (let wanted = this.rowCount ?? 1; wanted > 0 && start > 0; )
      if (!isBlankRow(rows[--start] as DataRow)) wanted--;
    this.#held = rows.splice(start);
    return rows;
  }

  /** At the table's end, the held rows that are data after all. */
  finish(): DataRow[] {
    if (this.rowCount !== undefined) return [];
    const [last = []] = this.#held;
    const cells = Array.isArray(last) ? last : Papa.parse<string[]>(last.csv, { delimiter: "," }).data.flat();
    const label = String(filledCells(cells)[0]).trim();
    if (!TOTAL.test(label)) return this.#held;
    throw new BadFile(
      `its last row, "${label}", looks like a total. Set footer_rows: 1 to leave it out, or footer_rows: 0 to load it`,
    );
  }
}
