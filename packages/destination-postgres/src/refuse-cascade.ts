import type { Dialect } from "connector/warehouse";
import { literal } from "./literal.js";

/** A SQLSTATE of our own. */
export const WOULD_CASCADE = "CN001";

const MESSAGE =
  "a row of % has changed in one column that a foreign key refers to, but not in %, which another refers to. " +
  "With no key it would be deleted, and the rows that refer to it with it. Nothing was changed. " +
  "Give the stream a key with deduplication.unique_columns";

/** Only the server knows which columns belong to one foreign key, so it builds the test for each. */
export const refuseCascade: Dialect["refuseCascade"] = ({ table, isDeleted, incoming, columns }) =>
  `DO ${literal(`DECLARE foreign_key record; stays boolean;
    BEGIN
      FOR foreign_key IN
        SELECT string_agg(attname, ', ') AS names, string_agg(format('t.%1$I = s.%1$I', attname), ' AND ') AS same
        FROM pg_constraint c JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)
        WHERE contype = 'f' AND confrelid = ${literal(table)}::regclass
        GROUP BY c.oid HAVING bool_and(attname IN (${columns.map(literal).join(", ")}))
      LOOP
        EXECUTE ${literal(`SELECT EXISTS (SELECT FROM ${table} t, ${incoming} s WHERE ${isDeleted} AND `)} || foreign_key.same || ')' INTO stays;
        IF stays THEN
          RAISE EXCEPTION ${literal(MESSAGE)}, ${literal(table)}, foreign_key.names USING ERRCODE = '${WOULD_CASCADE}';
        END IF;
      END LOOP;
    END`)}`;
