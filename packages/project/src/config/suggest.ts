import { distance } from "fastest-levenshtein";

const MOST_LISTED = 20;

/** The end of a message about a wrong name: the nearest valid one, or else all of them. */
export function suggest(wrong: string, valid: string[]): string {
  const away = (name: string): number => distance(wrong.toLowerCase(), name.toLowerCase());
  const [nearest] = valid.toSorted((a, b) => away(a) - away(b));
  if (nearest === undefined) return "There is none to choose from";
  if (away(nearest) <= Math.max(2, wrong.length / 2)) return `Did you mean "${nearest}"?`;
  return `Choose from: ${valid.slice(0, MOST_LISTED).join(", ")}${valid.length > MOST_LISTED ? ", ..." : ""}`;
}
