import { printable, redact } from "connector/contracts";

/** Markup that is safe as it is. Any other value in a page is text. */
export class Html {
  constructor(readonly markup: string) {}
}

export type HtmlContent = Html | string | number | false | null | undefined | HtmlContent[];

const LONGEST_TEXT = 600;

/** Text from a source or a user, without secrets or control characters, and of a length that suits a page. */
export function plain(text: string, longest = LONGEST_TEXT): string {
  const shown = printable(redact(text));
  return shown.length > longest ? `${shown.slice(0, longest - 1).toWellFormed()}…` : shown;
}

function render(content: HtmlContent): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return plain(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template that escapes whatever is put into it. */
export function html(markup: TemplateStringsArray, ...contents: HtmlContent[]): Html {
  const unindented = markup.map((part) => part.replace(/\n\s+/g, "\n"));
  return new Html(String.raw({ raw: unindented }, ...contents.map(render)));
}
