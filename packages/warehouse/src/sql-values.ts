import { type ExactNumber, exactNumber } from "connector/contracts";

const SQL_TIME = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?( ?\+00(?::?00)?|Z)?$/;

/** A timestamp as a database prints it in UTC, as ISO text. Anything else, such as `infinity`, is left alone. */
export function isoFromSqlTime(text: string): string {
  return text.replace(SQL_TIME, (_, date, time, fraction = "", zone) => `${date}T${time}${fraction}${zone ? "Z" : ""}`);
}

/** A number as a database prints it, with every digit. `NaN` and the infinities stay text. */
export function numberFromSql(text: string): number | ExactNumber | string {
  return /\d/.test(text) ? exactNumber(text) : text;
}
