import type { Dialect } from "connector/warehouse";
import { literal } from "./literal.js";

const SPARE = "_connector_spare_";
// Dropped columns count too, and each makes the next change slower. A new table may be wider.
const MOST_COLUMNS = 250;

const columnsOf = (table: string): string =>
  `pg_attribute WHERE attrelid = ${literal(`pg_temp.${table}`)}::regclass AND attnum > 0 AND NOT attisdropped`;

/** A dropped table becomes a spare with no columns, which the next one takes over together with its locks. */
export const reusedTables: Dialect["reusedTables"] = {
  create: (table, select) =>
    `DO ${literal(`DECLARE additions text; width int; spare record;
    BEGIN
      -- A view tells the columns' types, and rolling it back frees its locks.
      BEGIN
        EXECUTE ${literal(`CREATE TEMPORARY VIEW ${table} AS ${select}`)};
        SELECT string_agg(format('ADD %I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum), count(*)
          INTO additions, width FROM ${columnsOf(table)};
        RAISE EXCEPTION 'undo';
      EXCEPTION WHEN raise_exception THEN
      END;
      SELECT relname, relnatts + width <= ${MOST_COLUMNS} AS has_room INTO spare FROM pg_class
        WHERE relnamespace = pg_my_temp_schema() AND relname ^@ '${SPARE}' LIMIT 1;
      IF spare.has_room THEN
        EXECUTE format('ALTER TABLE pg_temp.%I RENAME TO ', spare.relname) || ${literal(table)};
      ELSE
        IF FOUND THEN EXECUTE format('DROP TABLE pg_temp.%I', spare.relname); END IF;
        CREATE TEMPORARY TABLE ${table} ();
      END IF;
      EXECUTE ${literal(`ALTER TABLE ${table} `)} || additions;
    END`)}; INSERT INTO ${table} ${select}`,
  drop: (table) =>
    `DO ${literal(`BEGIN
      TRUNCATE ${table};
      EXECUTE ${literal(`ALTER TABLE ${table} `)} || (SELECT string_agg(format('DROP %I', attname), ', ') FROM ${columnsOf(table)});
      EXECUTE ${literal(`ALTER TABLE ${table} RENAME TO ${SPARE}`)} || ${literal(table)}::regclass::oid;
    END`)}`,
};
