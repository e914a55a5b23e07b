import { checkpoint } from "./checkpoint.js";
import { conflict } from "./conflict.js";
import { beginCopy, copyPart, endCopy } from "./copying.js";
import { erase } from "./erasures.js";
import { countRows } from "./intents.js";
import { abandon, clear, importCursor, release, rename, scrub } from "./maintenance.js";
import { complete, publish } from "./publish.js";
import { restore } from "./removals.js";
import { start } from "./start.js";
import type { Event, KnownTable, Moment, Transition } from "./types.js";
import { propose, write } from "./write.js";

/** What an event makes of a table. A refusal is thrown, as a `ConnectorError` that tells the user what to do. */
export function advance(table: KnownTable, event: Event, moment: Moment): Transition {
  switch (event.kind) {
    case "start":
      return propose(table, start(table, event.work, event.findings, moment));
    case "conflict":
      return propose(table, conflict(table, event, moment));
    case "count":
      return { state: countRows(table.state, event.rows) };
    case "save":
      return table.state === table.saved && event.repairs.length === 0
        ? { state: table.state }
        : write(table, table.state, "both", event.repairs);
    case "checkpoint":
      return checkpoint(table, event, moment);
    case "complete":
      return { state: table.state, next: complete(table, event, moment) };
    case "publish":
      return publish(table, event, moment);
    case "abandon":
      return abandon(table, event.work);
    case "clear":
      return clear(table, event.job, moment);
    case "restore":
      return restore(table, event, moment);
    case "erase":
      return erase(table, event, moment);
    case "begin-copy":
      return beginCopy(table, event, moment);
    case "copy-part":
      return copyPart(table, event, moment);
    case "end-copy":
      return endCopy(table, event, moment);
    case "scrub":
      return scrub(table);
    case "import":
      return importCursor(table, event);
    case "rename":
      return rename(table, event);
    case "release":
      return release(table, moment);
  }
}
