import {
  type Column,
  ConnectorError,
  type DestinationTraits,
  type Layout,
  ownColumns,
  parseJson,
  spoolRows,
} from "connector/contracts";
import type { TableState } from "../lifecycle/index.js";
import { type Change, MetaCells } from "../rows/meta-cells.js";
import { Misfit } from "../rows/misfit.js";
import { type Narrower, narrower, TOO_WIDE } from "../rows/row-width.js";
import { textCells } from "../rows/text-cells.js";
import type { Cells, RowTest } from "./erased-rows.js";

// A row this long may have a number, or a value, that is too large for the target.
const SURELY_SHORT = 16_000;
const HUGE_EXPONENT = String.raw`\d[eE][+-]?\d{3,}[,\]} '"]`;

/** Makes another destination's rows fit this one as a load would, and drops the erased. Most pass unread. */
export class RowFitter {
  flagged = 0;
  readonly #columns: Column[];
  readonly #writers: ReturnType<typeof textCells>;
  readonly #meta: MetaCells;
  readonly #narrow?: Narrower;
  readonly #suspect?: RegExp;

  constructor(
    private readonly layout: Layout,
    private readonly state: TableState,
    private readonly traits: DestinationTraits,
    private readonly isErased: RowTest | undefined,
  ) {
    this.#columns = [...layout.columns, ...ownColumns(layout)];
    this.#writers = textCells(traits);
    this.#meta = new MetaCells(traits);
    const key = layout.key.map(({ name }) => name);
    const shape = {
      fields: layout.columns,
      key,
      cursorField: layout.cursor?.name,
      hashesRecords: false,
      orderFields: [],
      otherColumns: 0,
    };
    this.#narrow = narrower(shape, traits);
    const suspects = [
      ...(traits.storesNul ? [] : [String.raw`\0|\\u0000`]),
      ...(traits.missingCharacters?.() ? [String.raw`[\x80-\uffff]`] : []),
      ...(traits.storesJsonNumber ? [HUGE_EXPONENT] : []),
    ];
    this.#suspect = suspects.length > 0 ? new RegExp(suspects.join("|")) : undefined;
  }

  /** The row to store, if any. */
  fit(row: string): string | undefined {
    const mayMisfit = this.#narrow || row.length > SURELY_SHORT || this.#suspect?.test(row);
    if (!mayMisfit && !this.isErased) return row;
    const [cells = []] = spoolRows(`${row}\n`, this.traits.quote);
    if (this.isErased?.(cells)) return undefined;
    return mayMisfit ? this.#rewritten(cells) : row;
  }

  #rewritten(texts: Cells): string {
    const changes: Change[] = [];
    const valueAt = (index: number): unknown =>
      this.#columns[index]?.type === "json" ? parseJson(texts[index] as string) : texts[index];
    const flag = (index: number, misfit: Misfit): void => {
      const { name } = this.#columns[index] as Column;
      if (this.layout.key.some((column) => column.name === name))
        throw new ConnectorError(
          "fatal",
          `a value of the key ${name} cannot be stored here, as it ${misfit.reason}. Clear this copy, and sync the stream instead`,
        );
      const field = this.state.columns.find((column) => column.name === name)?.field ?? name;
      changes.push(this.#meta.describe(field, valueAt(index), misfit));
    };
    const cells = this.#columns.map(({ type }, index) => {
      const text = texts[index] ?? null;
      if (text === null || (type !== "string" && type !== "json")) return text ?? "";
      const cell = this.#writers[type](valueAt(index));
      if (!(cell instanceof Misfit)) return cell;
      flag(index, cell);
      return cell.cell;
    });
    const indexOf = (name: string): number => this.#columns.findIndex((column) => column.name === name);
    for (const name of this.#narrow?.(cells) ?? []) flag(indexOf(name), TOO_WIDE);
    if (changes.length > 0) {
      const meta = indexOf("_meta");
      const earlier = texts[meta] === null ? [] : ((valueAt(meta) as { changes?: Change[] }).changes ?? []);
      cells[meta] = this.#meta.write([...earlier, ...changes]);
      this.flagged++;
    }
    return cells.join();
  }
}
