import { basename, dirname } from "node:path";
import { OWN_TABLE_PREFIX, type SpoolFile, workPrefix } from "connector/contracts";
import { literal, objectName, type Place } from "./names.js";

const STAGE = `${OWN_TABLE_PREFIX}stage`;
// The defaults would turn \N into null and treat a backslash as an escape.
const FILE_FORMAT = `TYPE = CSV COMPRESSION = GZIP FIELD_OPTIONALLY_ENCLOSED_BY = '"' ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = ()`;

export function compressedName({ path }: SpoolFile): string {
  return `${basename(path)}.gz`;
}

/** The statements about the one stage that a schema's tables share. */
export class Stage {
  readonly create: string;
  readonly #name: string;

  constructor(place: Place) {
    this.#name = objectName(place, STAGE);
    this.create = `CREATE STAGE IF NOT EXISTS ${this.#name}`;
  }

  /** The file is named relative to its folder, so that no local path appears in SQL. */
  put(table: string, file: SpoolFile): string {
    const local = literal(`file://${compressedName(file)}`);
    return `PUT ${local} ${this.#location(table, file)} AUTO_COMPRESS = FALSE SOURCE_COMPRESSION = GZIP OVERWRITE = TRUE`;
  }

  copy(into: string, columns: string, files: [SpoolFile, ...SpoolFile[]], table: string): string {
    const names = files.map((file) => literal(compressedName(file))).join(", ");
    return (
      `COPY INTO ${into} (${columns}) FROM ${this.#location(table, files[0])} FILES = (${names}) ` +
      `FILE_FORMAT = (${FILE_FORMAT}) ON_ERROR = ABORT_STATEMENT PURGE = TRUE`
    );
  }

  removeFile(table: string, file: SpoolFile): string {
    return `REMOVE ${this.#location(table, file, compressedName(file))}`;
  }

  /** Removes every file of the lane that `file` belongs to. */
  removeLane(table: string, file: SpoolFile): string {
    return `REMOVE ${this.#location(table, file)}`;
  }

  /** A spool folder's name stands for one lane of one stream, and is the same on every machine. */
  #location(table: string, { path }: SpoolFile, name = ""): string {
    const folder = workPrefix(`${table}/${basename(dirname(path))}`).slice(OWN_TABLE_PREFIX.length, -1);
    const location = `@${this.#name}/${folder}/${name}`;
    return /^[\w@"./-]+$/.test(location) ? location : literal(location);
  }
}
