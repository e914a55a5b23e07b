import { count } from "connector/contracts";
import type { ConnectionReport } from "../gather.js";
import { type Html, type HtmlContent, html, plain } from "../html.js";
import { ago, card, exactDuration, meter, note, pill, table, when } from "../parts.js";
import type { StreamReport } from "../streams.js";
import { HEALTH_TONES } from "../verdict.js";

const HEADER = ["Stream", "State", "Last sync", "Position", "SLA", "Rows loaded", "Flagged", "Rows in table"];

export function freshnessCard({ streams, period }: ConnectionReport): HtmlContent {
  if (streams.length === 0) return undefined;
  const flagged = streams.find((stream) => stream.flagged > 0);
  return card(
    "Freshness",
    table(
      HEADER,
      streams.map((stream) => streamRow(stream, period.to)),
    ),
    flagged &&
      note(html`A flagged row was loaded, but has a value that did not fit its column. To see which, and why:
        <code>select _meta from ${flagged.table} where _meta is not null</code>`),
  );
}

function streamRow(report: StreamReport, now: number): HtmlContent[] {
  const { stream, table: name, health, syncedAt, staleAfter, position, sla, loaded, flagged, generations } = report;
  const tone = HEALTH_TONES[health];
  return [
    html`<b>${stream}</b>${name !== stream && html` <small>→ ${name}</small>`}`,
    pill(health, tone),
    syncedAt && [
      meter((now - Date.parse(syncedAt)) / staleAfter, tone),
      html`${ago(syncedAt, now)} <small>· limit ${exactDuration(staleAfter)}</small>`,
    ],
    position && (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(position) ? when(position) : plain(position, 40)),
    sla && [exactDuration(sla.within), sla.judged > 0 && html` <small>met ${sla.met} of ${sla.judged}</small>`],
    [sparkline(loaded), count(loaded.reduce((sum, rows) => sum + rows))],
    flagged > 0 && pill(count(flagged), "warn"),
    generations.length > 0 && count(generations.reduce((sum, { rows }) => sum + rows, 0)),
  ];
}

function sparkline(values: number[]): Html {
  const most = Math.max(1, ...values);
  const bars = values.map((value, index) => `M${index * 5 + 2} 18v-${Math.ceil((value / most) * 18) || 0.3}`);
  return html`<svg viewBox="0 0 ${values.length * 5} 18" preserveAspectRatio="none" aria-hidden="true"><path d="${bars}"/></svg>`;
}
