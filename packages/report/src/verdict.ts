import { counted } from "connector/contracts";
import type { ConnectionReport } from "./gather.js";
import type { Health } from "./health.js";
import type { Tone } from "./style.js";

export const HEALTH_TONES: Record<Health, Tone> = {
  "table gone": "bad",
  "never loaded": "bad",
  stale: "bad",
  late: "warn",
  failing: "warn",
  fresh: "good",
};

/** The whole report in a sentence or two. */
export function verdictOf(connections: ConnectionReport[]): { text: string; tone: Tone } {
  const streams = connections.flatMap((connection) => connection.streams);
  const troubled = streams.filter(({ health }) => health !== "fresh");
  const unread = connections.filter(({ problems }) => problems.length > 0).length;
  const unfinished = streams.filter((stream) => stream.unfinished).length;
  const flagged = streams.reduce((sum, stream) => sum + stream.flagged, 0);
  const all = counted(streams.length, "stream");
  const fresh = streams.length === 1 ? `${all} is fresh.` : `${unread > 0 ? "" : "All "}${all} are fresh.`;
  const sentences = [
    unread > 0 && `${counted(unread, "connection")} could not be read.`,
    troubled.length > 0 && `${troubled.length} of ${all} ${troubled.length === 1 ? "needs" : "need"} attention.`,
    troubled.length === 0 && streams.length > 0 && fresh,
    unfinished > 0 && `${counted(unfinished, "stream")} ${unfinished === 1 ? "has" : "have"} unfinished work.`,
    flagged > 0 && `${counted(flagged, "row")} ${flagged === 1 ? "was" : "were"} flagged.`,
  ];
  const isBad = unread > 0 || troubled.some(({ health }) => HEALTH_TONES[health] === "bad");
  return {
    text: sentences.filter(Boolean).join(" ") || "There are no streams.",
    tone: isBad ? "bad" : troubled.length + unfinished + flagged > 0 ? "warn" : "good",
  };
}
