import { count, counted } from "connector/contracts";
import { formatDuration } from "connector/time";
import type { TrackChart } from "../draw-charts.js";
import type { ConnectionReport } from "../gather.js";
import { type Html, type HtmlContent, html, plain } from "../html.js";
import { card, chart, folded, note, pill, table, when } from "../parts.js";
import type { Run, RunStatus } from "../runs.js";

// Shapes differ as well as colours, for readers who cannot tell those apart. Later ones are drawn on top.
const MARKERS: Record<RunStatus, Pick<TrackChart["series"][number], "tone" | "shape">> = {
  succeeded: { tone: "good", shape: "circle" },
  skipped: { tone: "muted", shape: "rect" },
  running: { tone: "info", shape: "circle" },
  retried: { tone: "warn", shape: "triangle" },
  interrupted: { tone: "warn", shape: "rectRot" },
  failed: { tone: "bad", shape: "rectRot" },
};
const ROWS_IN_VIEW = 6;
const MOST_ROWS = 50;
const MOST_ATTEMPT_LINES = 5;
const LONGEST_TIP = 60;

export function timelineCard({ runs, period, problems }: ConnectionReport): HtmlContent {
  if (runs.length === 0)
    return problems.length === 0 && card("Runs", note("Nothing has run from this state folder in this period."));
  const tracks = [...new Set(runs.map(({ track }) => track))].sort();
  const series = Object.entries(MARKERS).map(([name, marker]) => ({
    name,
    ...marker,
    marks: runs
      .filter(({ status }) => status === name)
      .map((run) => ({ x: run.at, y: tracks.indexOf(run.track), tip: tipOf(run) })),
  }));
  const from = runs.at(-1)?.at ?? period.from;
  // Points at either end would be cut in half.
  const margin = Math.max(1000, (period.to - from) / 100);
  const notable = runs.filter(({ status, metSla }) => status !== "succeeded" || metSla === false);
  const earlier = notable.slice(ROWS_IN_VIEW, MOST_ROWS);
  return card(
    "Runs",
    chart("A timeline of runs", {
      tracks: tracks.map((track) => plain(track)),
      period: { from: from - margin, to: period.to + margin },
      series,
    }),
    notable.length > 0 && runTable(notable.slice(0, ROWS_IN_VIEW)),
    earlier.length > 0 &&
      folded(
        `Earlier failures, retries and skips (${earlier.length} of ${count(notable.length - ROWS_IN_VIEW)})`,
        runTable(earlier),
      ),
    folded(`The latest ${counted(Math.min(runs.length, MOST_ROWS), "run")}`, runTable(runs.slice(0, MOST_ROWS))),
  );
}

function tipOf({ at, status, took, rows, reason, metSla }: Run): string[] {
  const work = [rows !== undefined && counted(rows, "row"), took !== undefined && formatDuration(took)];
  const lines = [`${when(at)}: ${status}`, work.filter(Boolean).join(" in "), metSla === false && "SLA missed", reason];
  return lines.flatMap((line) => (line ? plain(line, LONGEST_TIP) : []));
}

function runTable(runs: Run[]): Html {
  return table(
    ["When", "Result", "Run", "Took", "Rows", "Removed", "Why"],
    runs.map((run) => [
      when(run.at),
      [pill(run.status, MARKERS[run.status].tone), run.metSla === false && [" ", pill("SLA missed", "warn")]],
      run.name,
      run.took !== undefined && formatDuration(run.took),
      run.rows !== undefined && count(run.rows),
      run.removed > 0 && count(run.removed),
      explanation(run),
    ]),
  );
}

function explanation({ attempts, reason }: Run): HtmlContent {
  const troubled = attempts.filter(({ status, number }) => status !== "succeeded" || number > 1);
  const lines = troubled
    .slice(0, MOST_ATTEMPT_LINES)
    .map(
      ({ stream, number, status, rows, error }) =>
        html`<p><small>${stream}, attempt ${number}: ${status}, ${counted(rows, "row")}.</small> ${error}</p>`,
    );
  const rest = troubled.length - lines.length;
  // A job's error repeats those of its attempts.
  const isRepeat = troubled.some(({ stream, error }) => error && reason?.endsWith(`${stream}: ${error}`));
  return [!isRepeat && reason, lines, rest > 0 && html`<small>and ${counted(rest, "more attempt")}</small>`];
}
