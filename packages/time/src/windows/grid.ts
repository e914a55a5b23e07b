import type { WindowRules } from "connector/contracts";
import { DAY, HOUR, SECOND } from "../time.js";
import { WallClock } from "../wall-clock.js";

/** The instants at which a window may begin or end. */
export interface Grid {
  /** The usual time between two of them. */
  unit: number;
  /** The shortest window worth asking for after a failure. */
  smallest: number;
  floor(time: number): number;
  /** Moves by the whole units in a duration. */
  shift(time: number, duration: number): number;
}

export function gridOf({ unit, zone }: Pick<WindowRules, "unit" | "zone">): Grid {
  return unit === "day" ? days(zone) : seconds(zone);
}

/** The first instant of the grid that is not before `time`. */
export function ceiling(grid: Grid, time: number): number {
  const floor = grid.floor(time);
  return floor === time ? time : grid.shift(floor, grid.unit);
}

/** Every second, except within an hour that the clocks repeat, where a time without an offset is ambiguous. */
function seconds(zone: string): Grid {
  const clock = new WallClock(zone);
  return {
    unit: SECOND,
    smallest: HOUR,
    floor: (time) => clock.settled(Math.floor(time / SECOND) * SECOND),
    shift(time, duration) {
      const moved = time + Math.trunc(duration / SECOND) * SECOND;
      if (moved === time) return time;
      return clock.repetitionAround(moved)?.[moved < time ? 0 : 1] ?? moved;
    },
  };
}

/** Calendar days, which have 23 or 25 hours when the clocks change. */
function days(zone: string): Grid {
  const clock = new WallClock(zone);
  const shift = (time: number, duration: number): number =>
    clock.instantOf((Math.floor(clock.readingAt(time) / DAY) + Math.trunc(duration / DAY)) * DAY);
  return { unit: DAY, smallest: DAY, floor: (time) => shift(time, 0), shift };
}
