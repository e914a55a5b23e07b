import { formatDuration, parseDuration } from "connector/time";
import { DateTime } from "luxon";
import type { TrackChart } from "./draw-charts.js";
import { Html, type HtmlContent, html } from "./html.js";
import type { Tone } from "./style.js";

/** More streams than this make a chart unreadable. The tables have them all. */
export const MOST_TRACKS = 12;

const MOST_ROWS_UNSCROLLED = 20;

export function when(time: number | string): string {
  const instant = DateTime.fromMillis(new Date(time).getTime(), { zone: "utc", locale: "en-US" });
  return instant.toFormat(instant.year === DateTime.utc().year ? "ccc d LLL HH:mm" : "d LLL yyyy HH:mm");
}

export function ago(time: string, now: number): string {
  const age = now - Date.parse(time);
  return age < 60_000 ? "just now" : `${formatDuration(age)} ago`;
}

/** Formats a configured duration without rounding it. */
export function exactDuration(milliseconds: number): string {
  const unit = ["d", "h", "m", "s"].find((name) => milliseconds % parseDuration(`1${name}`) === 0) ?? "ms";
  return `${milliseconds / parseDuration(`1${unit}`)}${unit}`;
}

export const pill = (text: string, tone: Tone): Html => html`<span class="pill ${tone}">${text}</span>`;

export const note = (content: HtmlContent): Html => html`<p class="note">${content}</p>`;

export function meter(share: number, tone: Tone): Html {
  const percent = Math.min(100, Math.round(share * 100));
  return html`<span class="meter ${tone}" aria-hidden="true"><i style="width:${percent}%"></i></span>`;
}

export function card(title: string, ...contents: HtmlContent[]): Html {
  return html`<section class="card" aria-label="${title}"><h3>${title}</h3>${contents}</section>`;
}

export function folded(summary: string, content: HtmlContent): Html {
  return html`<details><summary>${summary}</summary>${content}</details>`;
}

/** Empty columns are left out. On a narrow screen each row becomes a block, with labels from `data-name`. */
export function table(header: string[], rows: HtmlContent[][]): Html {
  const isUsed = header.map((_, index) => rows.some((row) => html`${row[index]}`.markup !== ""));
  const cells = (row: HtmlContent[]): HtmlContent =>
    row.map((cell, index) => isUsed[index] && html`<td data-name="${header[index]}">${cell}</td>`);
  return html`<div class="scroll ${rows.length > MOST_ROWS_UNSCROLLED && "long"}"><table>
    <thead><tr>${header.map((name, index) => isUsed[index] && html`<th>${name}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody>
  </table></div>`;
}

export function chart(description: string, data: TrackChart): Html {
  const shown = { ...data, series: data.series.filter(({ marks }) => marks.length > 0) };
  // With no "<" in it, no text can end the element.
  const json = new Html(JSON.stringify(shown).replaceAll("<", "\\u003c"));
  return html`<figure style="--tracks:${data.tracks.length}">
    <canvas role="img" aria-label="${description}"></canvas><script type="application/json">${json}</script>
  </figure>`;
}
