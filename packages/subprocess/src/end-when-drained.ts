import type { Socket } from "node:net";
import { setImmediate as afterPoll, setTimeout as sleep } from "node:timers/promises";
import { ConnectorError } from "connector/contracts";

const TIME_TO_CLOSE = 1000;
const TIME_BETWEEN_LOOKS = 20;
/** More than any pipe holds, so bytes beyond this were written after the exit. */
const MOST_LEFT_OVER = 16 * 2 ** 20;

/**
 * Ends the pipe of a program that has exited, since a detached process may hold it open for ever. It waits until the
 * pipe is empty, so a slow reader loses nothing. Returns whether the pipe had to be ended.
 */
export async function endWhenDrained(pipe: Socket, timeToClose = TIME_TO_CLOSE): Promise<boolean> {
  const limit = pipe.bytesRead + MOST_LEFT_OVER;
  await sleep(timeToClose, undefined, { ref: false });
  while (pipe.readable) {
    if (pipe.bytesRead > limit) {
      pipe.destroy(new ConnectorError("fatal", "the program has exited, but a process that it left goes on writing"));
      break;
    }
    // With nothing buffered the pipe is being polled, so a poll that brings nothing shows that it is empty.
    const taken = pipe.bytesRead - pipe.readableLength;
    await afterPoll();
    if (pipe.readable && pipe.bytesRead === taken) {
      pipe.once("end", () => pipe.destroy()).push(null);
      pipe.read(0);
      return true;
    }
    await sleep(TIME_BETWEEN_LOOKS, undefined, { ref: pipe.readable });
  }
  return false;
}
