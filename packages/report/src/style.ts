/** Each is a CSS class and a colour variable. */
export type Tone = "good" | "warn" | "bad" | "info" | "soft" | "muted";

export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --text: #1b2230; --dim: #5d6779; --line: #e5e8ee;
  --good: #15804d; --warn: #b86400; --bad: #cc2936; --info: #2f62d8; --soft: #b4c9f5; --muted: #8b95a5;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151c; --card: #1a202a; --text: #e4e8ef; --dim: #9aa5b6; --line: #2b3441;
    --good: #45c486; --warn: #f0a63c; --bad: #ff7079; --info: #7ba3ff; --soft: #354f87; --muted: #7f8b9d;
  }
}
.good { --tone: var(--good) } .warn { --tone: var(--warn) } .bad { --tone: var(--bad) }
.info { --tone: var(--info) } .muted { --tone: var(--dim) }
* { box-sizing: border-box }
body {
  max-width: 1160px; margin: 0 auto; padding: 24px 20px 48px; background: var(--page); color: var(--text);
  font: 14px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
}
h1 { margin: 6px 0 0; padding-left: 12px; border-left: 5px solid var(--tone); font-size: 24px; line-height: 1.25 }
h2 { margin: 24px 0 10px; font-size: 18px }
h2 small { margin-left: 6px; color: var(--dim); font-size: 13px; font-weight: 400 }
h3 { margin: 0 0 8px; font-size: 15px }
nav { display: flex; flex-wrap: wrap; gap: 6px; margin-top: 12px }
code { font: 12.5px ui-monospace, monospace }
small, .note { color: var(--dim); font-size: 12.5px }
.note { margin: 6px 0 0 }
.card, .tile { padding: 14px 16px; border: 1px solid var(--line); border-radius: 10px; background: var(--card) }
.card { margin-top: 12px }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px }
.tile b { display: block; color: var(--tone, inherit); font-size: 22px }
.tile .meter { display: block; width: 100%; margin: 6px 0 0 }
.pill, .problem { background: color-mix(in srgb, var(--tone) 12%, transparent) }
.pill { padding: 2px 9px; border-radius: 10px; color: var(--tone); font-size: 12.5px; font-weight: 600; text-decoration: none }
span.pill { display: inline-block; white-space: nowrap }
.problem { margin: 8px 0; padding: 9px 12px; border-radius: 8px }
.problem b { color: var(--tone) }
.meter { display: inline-block; width: 64px; height: 6px; margin: 0 8px 2px 0; border-radius: 3px; background: var(--line) }
.meter i { display: block; min-width: 3px; height: 100%; border-radius: 3px; background: var(--tone) }
svg { width: 70px; height: 18px; margin-right: 8px; stroke: var(--info); stroke-width: 3.5; vertical-align: -2px }
figure { position: relative; height: calc(var(--tracks) * 28px + 72px); margin: 0 }
summary { margin-top: 8px; color: var(--info); cursor: pointer }
.scroll { overflow: auto }
.long { max-height: 75vh }
table { width: 100%; border-collapse: collapse }
th { position: sticky; top: 0; background: var(--card); color: var(--dim); font-size: 12px; font-weight: 500; text-align: left }
th, td { padding: 6px 16px 6px 0; vertical-align: baseline }
td { border-top: 1px solid var(--line) }
td p { margin: 0 }
@media (min-width: 761px) {
  th, td { white-space: nowrap }
  td:is([data-name=Stream], [data-name=Run], [data-name=Why], [data-name=Position]) { min-width: 130px; white-space: normal }
  td[data-name=Why] { width: 50% }
}
@media (max-width: 760px) {
  body { padding: 16px 10px }
  h1 { font-size: 19px }
  h2 small { display: block; margin: 0 }
  figure { height: calc(var(--tracks) * 28px + 96px) }
  thead, td:empty { display: none }
  tr { display: grid; grid-template-columns: 1fr 1fr; gap: 4px 10px; padding: 10px 0; border-top: 1px solid var(--line) }
  td { padding: 0; border: 0 }
  td:nth-child(n + 3)::before { content: attr(data-name); display: block; color: var(--dim); font-size: 11.5px }
  td[data-name=Why] { grid-column: 1 / -1 }
  svg { width: 44px }
  td .meter { display: none }
}
`;
