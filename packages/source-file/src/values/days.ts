import { DateTime } from "luxon";
import { Ambiguous, Convention } from "./ambiguity.js";
import { remember } from "./remember.js";

const ISO_DAY = /^\d{4}-\d\d-\d\d$/;
const NUMERIC = /^\d\d?([/.-])\d\d?\1(\d\d|\d{4})$/;
const SERIAL = /^\d{5}(?:\.\d+)?$/;
/** With a space for any punctuation. */
const UNMISTAKABLE = ["yyyy M d", "yyyyMMdd", "d MMM yyyy", "d MMMM yyyy", "MMM d yyyy", "MMMM d yyyy"];

function readAs(text: string, format: string): string | undefined {
  return DateTime.fromFormat(text, format, { zone: "utc", locale: "en-US" }).toISODate() ?? undefined;
}

/** Reads one column's days, such as 31/01/2026 and 31 Jan 2026, into ISO dates. */
export function dayReader(declared: string | undefined): (text: string) => string | undefined {
  const convention = new Convention<"dayFirst" | "monthFirst">();

  function readNumeric(text: string, separator: string, year: string): string | undefined {
    const formats = [`d M ${"y".repeat(year.length)}`, `M d ${"y".repeat(year.length)}`].map((format) =>
      format.replaceAll(" ", separator),
    );
    const [dayFirst, monthFirst] = formats.map((format) => readAs(text, format));
    if (!dayFirst && !monthFirst) return undefined;
    if (declared) throw new Ambiguous(`does not fit the date_format ${declared}`);
    const advice = `Set date_format, such as ${formats.join(" or ")}`;
    if (year.length === 2) throw new Ambiguous(`does not show which part is the year. ${advice}`);
    if (dayFirst === monthFirst) return dayFirst;
    if (!dayFirst || !monthFirst) {
      convention.saw(dayFirst ? "dayFirst" : "monthFirst");
      return dayFirst ?? monthFirst;
    }
    if (convention.settled) return { dayFirst, monthFirst }[convention.settled];
    throw Ambiguous.between(dayFirst, monthFirst, advice);
  }

  return remember((text) => {
    const asDeclared = declared && readAs(text, declared);
    if (asDeclared) return asDeclared;
    if (ISO_DAY.test(text)) return text;
    // Spreadsheets count from 1900 or from 1904, and the number does not say which.
    if (SERIAL.test(text))
      throw new Ambiguous("looks like a spreadsheet's serial number. Format the column as dates and export it again");
    const [, separator, year] = NUMERIC.exec(text) ?? [];
    if (separator && year) return readNumeric(text, separator, year);
    const spaced = text.replace(/[\s,./-]+/g, " ");
    return UNMISTAKABLE.reduce<string | undefined>((day, format) => day ?? readAs(spaced, format), undefined);
  });
}
