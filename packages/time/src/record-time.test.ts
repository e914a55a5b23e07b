import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { TimeReader } from "./record-time.js";
import { WallClock } from "./wall-clock.js";

const digits = (most: number) => fc.nat(most).map((number) => `${number}`.padStart(2, "0"));

test("the quick way to a cursor's time agrees with the parts that its column stores", () => {
  const reader = new TimeReader({ zone: "America/Chicago" });
  const text = fc
    .tuple(
      fc.constantFrom("1999", "2024", "2026"),
      digits(13),
      digits(32),
      fc.constantFrom("T", " "),
      digits(25),
      digits(60),
      fc.constantFrom("", ":07", ":59.5", ":00.000999", ":60"),
      fc.constantFrom("Z", "+05:30", "-0800"),
    )
    .map(
      ([year, month, day, gap, hour, minute, ...rest]) =>
        `${year}-${month}-${day}${gap}${hour}:${minute}${rest.join("")}`,
    );
  fc.assert(
    fc.property(fc.oneof(text, fc.integer({ min: -1e9, max: 3e9 }), fc.maxSafeNat()), (value) => {
      const parts = reader.partsOf(value);
      const stored = parts && Date.parse(`${parts.date}T${parts.clock}.${parts.fraction || 0}${parts.offset}`);
      expect(reader.millisecondsOf(value)).toBe(stored ?? Number.NaN);
    }),
    { numRuns: 20_000 },
  );
});

test.for(["America/Chicago", "Australia/Lord_Howe", "America/Havana", "Asia/Kolkata"])(
  "the clocks of %s read as luxon has them, and a repeated reading is the first",
  (zone) => {
    const clock = new WallClock(zone);
    const firstAt = new Map<number, number>();
    for (let instant = Date.UTC(2025, 2); instant < Date.UTC(2025, 11); instant += 1_800_000) {
      const reading = instant + DateTime.fromMillis(instant, { zone }).offset * 60_000;
      if (!firstAt.has(reading)) firstAt.set(reading, instant);
      expect([clock.readingAt(instant), clock.instantOf(reading)]).toEqual([reading, firstAt.get(reading)]);
    }
  },
);
