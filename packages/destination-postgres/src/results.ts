import { type Json, parseJson } from "connector/contracts";
import { isoFromSqlTime, numberFromSql } from "connector/warehouse";
import pg from "pg";

type Parser = (text: string) => Json;

const { builtins } = pg.types;
const forEach = (oids: number[], parse: Parser): [number, Parser][] => oids.map((oid) => [oid, parse]);

const parsers = new Map([
  ...forEach([builtins.BOOL], (text) => text === "t"),
  ...forEach(
    [builtins.INT2, builtins.INT4, builtins.INT8, builtins.NUMERIC, builtins.FLOAT4, builtins.FLOAT8],
    numberFromSql,
  ),
  ...forEach([builtins.TIMESTAMP, builtins.TIMESTAMPTZ], isoFromSqlTime),
  ...forEach([builtins.JSON, builtins.JSONB], (text) => parseJson(text) as Json),
]);

/** The driver's own parsers round numbers in JSON and drop microseconds. Other types stay as Postgres prints them. */
export const exactTypes = {
  getTypeParser: (oid: number): Parser => parsers.get(oid) ?? String,
} as pg.CustomTypesConfig;
