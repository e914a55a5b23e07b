import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { counted } from "connector/contracts";
import { drawCharts } from "./draw-charts.js";
import type { ConnectionReport } from "./gather.js";
import { Html, html } from "./html.js";
import { when } from "./parts.js";
import { freshnessCard } from "./sections/freshness.js";
import { generationsCard } from "./sections/generations.js";
import { summaryTiles } from "./sections/summary.js";
import { timelineCard } from "./sections/timeline.js";
import { windowsCard } from "./sections/windows.js";
import { STYLE } from "./style.js";
import { verdictOf } from "./verdict.js";

export const OPENING = '<!doctype html><html lang="en"><meta name="generator" content="connector report">';

export function page(connections: ConnectionReport[], now: number): string {
  const { text, tone } = verdictOf(connections);
  const script = `${chartLibrary()}\n(${drawCharts})();`;
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash("sha256", script, "base64")}'`;
  const links = connections.map(
    (each, index) => html`<a class="pill ${verdictOf([each]).tone}" href="#connection-${index}">${each.name}</a>`,
  );
  return html`${new Html(OPENING)}
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="HtmlContent-Security-Policy" content="${new Html(policy)}">
    <title>${text} · connector report</title>
    <style>${new Html(STYLE)}</style>
    <header>
      <p class="note">connector report · ${when(now)} · all times are UTC</p>
      <h1 class="${tone}">${text}</h1>
      ${links.length > 1 && html`<nav>${links}</nav>`}
    </header>
    <main>${connections.map(connectionArticle)}</main>
    <script>${new Html(script)}</script>
  </html>`.markup;
}

function connectionArticle(report: ConnectionReport, index: number): Html {
  const { name, sourceToDestination, problems, period, isCut, runs } = report;
  const shown = isCut ? `only the latest ${counted(runs.length, "run")},` : "runs";
  return html`<article id="connection-${index}">
    <h2>${name} <small>${sourceToDestination && `${sourceToDestination} · `}${shown} since ${when(period.from)}</small></h2>
    ${problems.map((problem) => html`<p class="problem bad" role="alert"><b>Could not be read.</b> ${problem}</p>`)}
    ${[summaryTiles, freshnessCard, timelineCard, windowsCard, generationsCard].map((section) => section(report))}
  </article>`;
}

function chartLibrary(): string {
  // The package does not export its build for browsers, which lies beside its entry point.
  const folder = dirname(createRequire(import.meta.url).resolve("chart.js"));
  return readFileSync(join(folder, "chart.umd.min.js"), "utf8").replace(/^\/\/# sourceMappingURL.*/m, "");
}
