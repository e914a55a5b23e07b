import { count, counted, printable } from "connector/contracts";
import type { RunEvent } from "connector/runner";
import { formatDuration } from "connector/time";

const REDRAW = 150;
const PLAIN_INTERVAL = 15_000;
const SHORTEST_ANNOUNCED_WAIT = 1000;

/** Shows a run on stderr: redrawn lines on a terminal, and occasional plain ones anywhere else. */
export class Progress {
  readonly #out = process.stderr;
  readonly #isLive = this.#out.isTTY && process.env.TERM !== "dumb";
  readonly #streams = new Map<string, { rows: number; share?: number; since: number }>();
  readonly #timer = setInterval(() => this.#tick(), this.#isLive ? REDRAW : PLAIN_INTERVAL).unref();
  #waiting?: { reason: string; until: number };
  #drawn = 0;

  handle(event: RunEvent): void {
    switch (event.type) {
      case "progress": {
        const { share, since = Date.now() } = this.#streams.get(event.stream) ?? {};
        this.#streams.set(event.stream, { rows: event.rows, share: event.share ?? share, since });
        break;
      }
      case "waiting": {
        const isNews = event.until - Math.max(Date.now(), this.#waiting?.until ?? 0) >= SHORTEST_ANNOUNCED_WAIT;
        this.#waiting = event;
        if (isNews && !this.#isLive) for (const line of this.#waitingLine()) this.log(line);
        break;
      }
      case "committed":
        if (event.rows > 0 && !this.#isLive)
          this.log(
            `${event.stream}: ${counted(event.rows, "row")} committed${event.position ? `, up to ${event.position}` : ""}`,
          );
        break;
      case "finished":
        this.#streams.delete(event.result.stream);
        break;
      case "log":
        this.log(event.stream ? `${event.stream}: ${event.message}` : event.message);
    }
  }

  log(line: string): void {
    this.erase();
    this.#out.write(`${printable(line)}\n`);
  }

  erase(): void {
    if (this.#drawn === 0) return;
    this.#out.moveCursor(0, -this.#drawn);
    this.#out.clearScreenDown();
    this.#drawn = 0;
  }

  close(): void {
    clearInterval(this.#timer);
    this.erase();
  }

  #tick(): void {
    if (!this.#isLive) {
      for (const line of this.#streamLines()) this.log(line);
      return;
    }
    // A line that wraps, or scrolls away, could not be erased.
    const lines = [...this.#streamLines(), ...this.#waitingLine()].slice(0, (this.#out.rows || 24) - 1);
    this.erase();
    for (const line of lines) this.#out.write(`${printable(line).slice(0, (this.#out.columns || 80) - 1)}\n`);
    this.#drawn = lines.length;
  }

  #streamLines(): string[] {
    return [...this.#streams].map(([stream, { rows, share, since }]) => {
      const elapsed = Math.max(REDRAW, Date.now() - since);
      const left =
        share && share < 1
          ? `, ${Math.floor(share * 100)}%, about ${formatDuration((elapsed * (1 - share)) / share)} left`
          : "";
      return `${stream}: ${counted(rows, "row")} read, ${count((rows * 1000) / elapsed)}/s${left}`;
    });
  }

  #waitingLine(): string[] {
    const wait = (this.#waiting?.until ?? 0) - Date.now();
    return wait > 0 ? [`Waiting ${formatDuration(wait)} for ${this.#waiting?.reason}`] : [];
  }
}
