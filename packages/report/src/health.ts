import type { StreamFacts } from "connector/runner";

/** Worst first. */
export const HEALTHS = ["table gone", "never loaded", "stale", "late", "failing", "fresh"] as const;
export type Health = (typeof HEALTHS)[number];

/** All that a stream's health depends on. Times and durations are in milliseconds. */
export interface Evidence extends Pick<StreamFacts, "tableIsGone" | "problem" | "syncedAt" | "currentUntil"> {
  staleAfter: number;
  /** The latest tick whose SLA has run out. It comes from the calendar, so it holds while no scheduler is up. */
  lastDue?: number;
  /** When the latest sync that failed began. */
  failedAt?: number;
}

/** The one judgement that `status`, the library and the report all show. */
export function healthOf(evidence: Evidence, now: number): Health {
  const { tableIsGone, problem, syncedAt, currentUntil = Infinity, staleAfter, lastDue = 0, failedAt = 0 } = evidence;
  if (tableIsGone) return "table gone";
  if (!syncedAt) return "never loaded";
  if (problem !== null || now - Math.min(syncedAt, currentUntil) > staleAfter) return "stale";
  if (syncedAt < lastDue) return "late";
  return failedAt > syncedAt ? "failing" : "fresh";
}

/** Whether it is `stale` or worse, which fails `status --check`. */
export const isStale = (health: Health): boolean => HEALTHS.indexOf(health) <= HEALTHS.indexOf("stale");
