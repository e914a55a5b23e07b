import { setImmediate } from "node:timers/promises";
import { ConnectorError, fingerprint } from "connector/contracts";

/**
 * Yields page after page until `nextToken` gives null, undefined or "". An empty page with a new token is followed,
 * and a token that comes twice is an error. The next page is on its way while the caller handles this one.
 */
export async function* followPages<Page, Token>(
  fetchPage: (token: Token | undefined) => Promise<Page>,
  nextToken: (page: Page) => Token | null | undefined,
  firstToken?: Token,
): AsyncGenerator<Page> {
  const seen = new Set<string>();
  let coming: Promise<Page> | undefined = fetchPage(firstToken);
  while (coming) {
    const page: Page = await coming;
    const token = nextToken(page) ?? "";
    coming = undefined;
    if (token !== "") {
      const digest = fingerprint(token);
      if (seen.has(digest)) {
        throw new ConnectorError(
          "fatal",
          `Paging is in a loop: page ${seen.size + 1} points back to a page that was already read`,
        );
      }
      seen.add(digest);
      coming = fetchPage(token as Token);
      // A failure surfaces when that page is awaited, and not at all if the caller stops first.
      coming.catch(() => {});
      // Lets the request leave before the caller takes the thread. undici spends one turn checking its socket.
      await setImmediate();
      await setImmediate();
    }
    yield page;
  }
}
