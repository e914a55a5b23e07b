import type pg from "pg";

// SQL_ASCII converts nothing, and so gives back whatever UTF-8 it was given.
const COMPLETE = ["UTF8", "SQL_ASCII"];

// Only an error tells that a character has no equivalent. No single-byte encoding has one past U+25FF.
const PROBE = `DO $$
DECLARE
  utf8 bytea;
  kept int[] := '{}';
  is_single_byte boolean := pg_encoding_max_length(pg_char_to_encoding(getdatabaseencoding())) = 1;
BEGIN
  FOR code IN 128..CASE WHEN is_single_byte THEN x'25FF'::int ELSE x'FFFF'::int END LOOP
    utf8 := decode(to_hex(code % 64 + code / 64 % 64 * 256 +
      CASE WHEN code < 2048 THEN x'C080'::int ELSE x'E08080'::int + code / 4096 * 65536 END), 'hex');
    BEGIN
      IF convert_to(convert_from(utf8, 'UTF8'), 'UTF8') = utf8 THEN kept := kept || code; END IF;
    EXCEPTION WHEN data_exception THEN
    END;
  END LOOP;
  PERFORM set_config('connector.characters', array_to_string(kept, ' '), true);
END $$;
SELECT current_setting('connector.characters') AS codes`;

/** Which characters the database can store. The server is asked, since its tables differ from Node's. */
export class ServerEncoding {
  /** Undefined if it lacks none, and until a connection has been made. */
  missingCharacters?: RegExp;

  async learn(client: pg.PoolClient, encoding: string): Promise<void> {
    if (COMPLETE.includes(encoding) || this.missingCharacters) return;
    const [, { rows }] = (await client.query(PROBE)) as unknown as [unknown, pg.QueryResult<{ codes: string }>];
    const kept = rows[0]?.codes.split(" ").map((code) => String.fromCharCode(Number(code)));
    this.missingCharacters = new RegExp(`[^\\0-\\x7f${kept?.join("")}]`, "gu");
  }
}
