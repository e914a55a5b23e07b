import { count } from "connector/contracts";
import type { ConnectionReport } from "../gather.js";
import { type Html, type HtmlContent, html } from "../html.js";
import { meter } from "../parts.js";
import type { RunStatus } from "../runs.js";
import type { Tone } from "../style.js";

const NEARLY_SPENT = 0.8;

function tile(title: string, figure: string, detail: HtmlContent, tone?: Tone): Html {
  return html`<div class="tile ${tone}"><small>${title}</small><b>${figure}</b><small>${detail}</small></div>`;
}

export function summaryTiles({ runs, requests }: ConnectionReport): HtmlContent {
  const total = (...statuses: RunStatus[]): number => runs.filter(({ status }) => statuses.includes(status)).length;
  const others = (["retried", "failed", "interrupted", "running", "skipped"] as const)
    .flatMap((status) => (total(status) > 0 ? `${count(total(status))} ${status}` : []))
    .join(", ");
  const judged = runs.filter(({ metSla }) => metSla !== undefined);
  const missed = judged.filter(({ metSla }) => !metSla).length;
  const sum = (field: "rows" | "flagged" | "removed"): number =>
    runs.reduce((all, { attempts }) => attempts.reduce((part, attempt) => part + attempt[field], all), 0);
  const [succeeded, started] = [total("succeeded", "retried"), runs.length - total("skipped")];
  return html`<div class="tiles">
    ${
      runs.length > 0 && [
        tile("Runs that succeeded", `${count(succeeded)} of ${count(started)}`, others || "none needed a retry"),
        judged.length > 0 &&
          tile(
            "SLA met",
            `${count(judged.length - missed)} of ${count(judged.length)}`,
            missed > 0 ? `${count(missed)} missed` : "every deadline",
            missed > 0 ? "warn" : undefined,
          ),
        tile("Rows loaded", count(sum("rows")), `${sum("flagged") > 0 ? count(sum("flagged")) : "none"} flagged`),
        sum("removed") > 0 && tile("Rows removed", count(sum("removed")), "or closed, in historical tables"),
      ]
    }
    ${requests.map(quotaTile)}
  </div>`;
}

function quotaTile({ api, month, requests, quota }: ConnectionReport["requests"][number]): Html {
  const share = quota ? requests / quota : 0;
  const tone = share >= 1 ? "bad" : share >= NEARLY_SPENT ? "warn" : undefined;
  const detail = quota ? [`of ${count(quota)} to ${api}`, meter(share, tone ?? "info")] : `to ${api}`;
  return tile(`Requests in ${month}`, count(requests), detail, tone);
}
