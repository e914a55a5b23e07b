import type { ChartConfiguration } from "chart.js";
import type { Tone } from "./style.js";

/** Points or spans in named horizontal tracks. */
export interface TrackChart {
  tracks: string[];
  /** Epoch milliseconds. Without it, the axis is a share from 0 to 100. */
  period?: { from: number; to: number };
  series: {
    name: string;
    tone: Tone;
    /** For points. */
    shape?: "circle" | "triangle" | "rectRot" | "rect";
    /** For spans, in pixels. */
    thickness?: number;
    /** `y` is the index of a track, and `tip` the lines of a tooltip. */
    marks: { x: number | [number, number]; y: number; tip: string[] }[];
  }[];
}

// The few browser APIs that are used here. The DOM's own types would change those of all the Node code.
interface Element {
  textContent: string;
  clientWidth: number;
  querySelector(selector: string): Element;
  querySelectorAll(selector: string): Element[];
}
declare const document: Element & { body: Element };
declare const getComputedStyle: (element: Element) => { getPropertyValue(name: string): string };
declare const Chart: { new (canvas: Element, configuration: ChartConfiguration): unknown };

/** Runs in the page, which holds this function's text, so it can use nothing from outside itself. */
export function drawCharts(): void {
  const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const STEPS = [
    ...[1, 5, 15].map((seconds) => seconds * 1000),
    ...[1, 5, 15, 60, 180, 360, 720].map((minutes) => minutes * 60_000),
    ...[1, 2, 4, 7, 14, 30, 90, 365].map((days) => days * 86_400_000),
  ];

  function timeTicks(from: number, to: number, width: number): { value: number }[] {
    const least = (to - from) / Math.max(2, width / 60);
    const step = STEPS.find((round) => round >= least) ?? least;
    const first = Math.ceil(from / step) * step;
    return Array.from({ length: Math.floor((to - first) / step) + 1 }, (_, index) => ({ value: first + index * step }));
  }

  function timeLabel(time: number): string {
    const text = new Date(time).toUTCString();
    return text.includes("00:00:00") ? text.slice(5, 11).replace(/^0/, "") : text.slice(17, 25).replace(/:00$/, "");
  }

  for (const figure of document.querySelectorAll("figure")) {
    const { tracks, period, series } = JSON.parse(figure.querySelector("script").textContent) as TrackChart;
    const trackLabel = (track: number): string => {
      const [name, room] = [tracks[track] ?? "", figure.clientWidth < 500 ? 14 : 28];
      return name.length > room ? `${name.slice(0, room - 1)}…` : name;
    };
    const datasets = series.map(({ name, tone, shape, thickness, marks }, index) => ({
      label: name,
      data: marks,
      order: -index,
      backgroundColor: colour(tone),
      ...(shape
        ? { type: "scatter", pointStyle: shape, pointRadius: shape === "circle" ? 4 : 6, pointHoverRadius: 8 }
        : { type: "bar", grouped: false, barThickness: thickness, minBarLength: 2, pointStyle: "rect" }),
      borderWidth: 0,
    }));
    const configuration: ChartConfiguration = {
      type: "bar",
      data: { datasets: datasets as never },
      options: {
        indexAxis: "y",
        animation: false,
        maintainAspectRatio: false,
        color: colour("dim"),
        interaction: { mode: "nearest", intersect: true },
        scales: {
          x: {
            type: "linear",
            offset: false,
            min: period?.from ?? 0,
            max: period?.to ?? 100,
            grid: { color: colour("line"), offset: false },
            border: { display: false },
            afterBuildTicks(axis) {
              if (period) axis.ticks = timeTicks(axis.min, axis.max, axis.chart.width - 100);
            },
            ticks: {
              color: colour("dim"),
              maxRotation: 0,
              callback: (value) => (period ? timeLabel(Number(value)) : `${value}%`),
            },
          },
          y: {
            type: "linear",
            reverse: true,
            offset: false,
            min: -0.5,
            max: tracks.length - 0.5,
            grid: { display: false },
            border: { display: false },
            afterBuildTicks(axis) {
              axis.ticks = tracks.map((_, value) => ({ value }));
            },
            // The same for every chart, so that their plots line up.
            afterFit(axis) {
              axis.width = Math.max(axis.width, axis.chart.width < 500 ? 0 : 130);
            },
            ticks: { color: colour("text"), autoSkip: false, callback: (track) => trackLabel(Number(track)) },
          },
        },
        plugins: {
          legend: {
            position: "bottom",
            align: "start",
            reverse: true,
            labels: { usePointStyle: true, boxHeight: 7, color: colour("dim") },
          },
          tooltip: {
            displayColors: false,
            callbacks: { title: () => "", label: ({ raw }) => (raw as { tip: string[] }).tip },
          },
        },
      },
    };
    new Chart(figure.querySelector("canvas"), configuration);
  }
}
