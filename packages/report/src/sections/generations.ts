import { count, counted } from "connector/contracts";
import type { Generation } from "connector/runner";
import type { TrackChart } from "../draw-charts.js";
import type { ConnectionReport } from "../gather.js";
import { type Html, type HtmlContent, html, plain } from "../html.js";
import { card, chart, folded, MOST_TRACKS, note, pill, table, when } from "../parts.js";
import type { StreamReport } from "../streams.js";

const KINDS = [
  { name: "earlier generations", tone: "muted" },
  { name: "latest finished generation", tone: "info" },
  { name: "unfinished", tone: "warn" },
] as const;
const MOST_PER_STREAM = 5;

export function generationsCard({ streams }: ConnectionReport): HtmlContent {
  const filled = (stream: StreamReport): Generation[] => stream.generations.filter(({ rows }) => rows > 0);
  const loaded = streams.filter((stream) => filled(stream).length > 0);
  const unfinished = streams.flatMap(unfinishedNotice);
  if (loaded.length + unfinished.length === 0) return undefined;
  const mixed = loaded.filter((stream) => filled(stream).length > 1).slice(0, MOST_TRACKS);
  const tableOf = (some: StreamReport[]): Html =>
    table(
      ["Stream", "Generation", "Rows", "Made by", "Finished"],
      some.flatMap((stream) =>
        filled(stream)
          .slice(-MOST_PER_STREAM)
          .map((each) => generationRow(stream.stream, each)),
      ),
    );
  return card(
    "Generations",
    unfinished,
    mixed.length > 0
      ? [
          chart("Each generation's share of its table", shares(mixed)),
          tableOf(mixed),
          note(html`After a finished refresh of a deduplicated stream, rows in earlier generations are those that the
            source no longer returns. <code>connector diff</code> lists them.`),
        ]
      : note("No table holds more than one generation."),
    loaded.length > mixed.length && folded(`Rows by generation (${counted(loaded.length, "table")})`, tableOf(loaded)),
  );
}

function generationRow(stream: string, { generation, rows, madeBy, complete, finishedAt }: Generation): HtmlContent[] {
  const name = generation === null ? "adopted" : `generation ${generation}`;
  return [stream, name, count(rows), madeBy, complete ? finishedAt && when(finishedAt) : pill("unfinished", "warn")];
}

function unfinishedNotice({ stream, unfinished }: StreamReport): HtmlContent[] {
  if (!unfinished) return [];
  const { command, startedAt, generation, readComplete, position, held, table: name } = unfinished;
  if (held && readComplete)
    return [
      html`<p class="problem warn"><b>${stream}:</b> a refresh is held since ${when(startedAt)} (generation ${generation}), in the
        table <code>${name}</code>. Look with <code>connector diff</code>, then run <code>connector refresh --publish</code>.</p>`,
    ];
  return [
    html`<p class="problem warn"><b>${stream}:</b> <code>connector ${command}</code> is unfinished since ${when(startedAt)}
      (generation ${generation}), and has ${readComplete ? "read everything" : `reached ${position ?? "no checkpoint"}`}.
      The same command resumes it.</p>`,
  ];
}

function shares(streams: StreamReport[]): TrackChart {
  const series = KINDS.map((kind): TrackChart["series"][number] => ({ ...kind, thickness: 18, marks: [] }));
  for (const [y, { generations }] of streams.entries()) {
    const total = generations.reduce((sum, { rows }) => sum + rows, 0);
    const latest = generations.findLastIndex(({ complete }) => complete);
    let before = 0;
    for (const [index, { generation, rows }] of generations.entries()) {
      if (rows === 0) continue;
      const tip = [`generation ${generation ?? "adopted"}: ${counted(rows, "row")}`];
      const x: [number, number] = [(100 * before) / total, (100 * (before + rows)) / total];
      series[Math.sign(index - latest) + 1]?.marks.push({ x, y, tip });
      before += rows;
    }
  }
  return { tracks: streams.map(({ stream }) => plain(stream)), series };
}
