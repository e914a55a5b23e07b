import { count, type TimeRange } from "connector/contracts";
import { formatDuration } from "connector/time";
import type { WindowCoverage } from "../coverage.js";
import type { TrackChart } from "../draw-charts.js";
import type { ConnectionReport } from "../gather.js";
import { type HtmlContent, plain } from "../html.js";
import { card, chart, folded, MOST_TRACKS, note, pill, table, when } from "../parts.js";

const MOST_SPANS = 100;
const LEAST_SHOWN = 6 * 3_600_000;

const span = ([from, to]: TimeRange): string => `${when(from)} to ${when(to)}`;
const length = ([from, to]: TimeRange): string => formatDuration(to - from);

export function windowsCard({ streams, period }: ConnectionReport): HtmlContent {
  const windowed = streams.flatMap(({ stream, coverage }) => (coverage ? { stream, ...coverage } : []));
  if (windowed.length === 0) return undefined;
  const drawn = windowed.slice(0, MOST_TRACKS);
  const marks = (part: keyof WindowCoverage): TrackChart["series"][number]["marks"] =>
    drawn.flatMap((each, y) =>
      each[part].slice(-MOST_SPANS).map((range) => ({ x: [range[0], range[1]], y, tip: [span(range), length(range)] })),
    );
  const rows = windowed.map(({ stream, windows, overlaps, covered }) => {
    const [latest, overlap] = [windows.at(-1), overlaps.at(-1)];
    return [
      stream,
      covered.length > 1 ? pill(count(covered.length - 1), "warn") : "none",
      count(windows.length),
      latest && span(latest),
      overlap && length(overlap),
    ];
  });
  // A window ends before its run starts, so the chart reaches back further than a short period.
  const lastStart = Math.max(...drawn.map(({ covered }) => (covered.at(-1)?.[1] ?? 0) - LEAST_SHOWN));
  const hasBreaks = windowed.some(({ covered }) => covered.length > 1);
  return card(
    "Windows",
    chart("The time that each stream's runs have read", {
      tracks: drawn.map(({ stream }) => plain(stream)),
      period: { from: Math.min(period.from, lastStart), to: period.to },
      series: [
        { name: "read", tone: "soft", thickness: 18, marks: marks("covered") },
        { name: "overlap of two syncs", tone: "info", thickness: 18, marks: marks("overlaps") },
        { name: "refresh or backfill", tone: "good", thickness: 4, marks: marks("rereads") },
      ],
    }),
    note(
      hasBreaks
        ? "A break is time that none of these runs read. An earlier run, or another machine, may have read it."
        : "The windows join up, with no break between them.",
    ),
    windowed.length > drawn.length && note(`The chart has ${drawn.length} of ${count(windowed.length)} streams.`),
    drawn.some(({ overlaps }) => overlaps.length > MOST_SPANS) &&
      note(`Only a stream's latest ${MOST_SPANS} overlaps are drawn.`),
    folded(
      `Windows by stream (${count(rows.length)})`,
      table(["Stream", "Breaks", "Windows", "Latest", "Latest overlap"], rows),
    ),
  );
}
