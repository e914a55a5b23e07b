const WIDTH = 120;
// Quoted text is one token, so that nothing inside it is taken for SQL.
const TOKEN = /'(?:[^']|'')*'|"(?:[^"]|"")*"|\s+|[\w$.]+|./gs;

type Token = string | Token[];

/** Where a line that is too long is broken. The first rule that finds a place applies. */
const BREAKS: { before?: RegExp; after?: RegExp; isIndented?: boolean }[] = [
  { after: /^;$/ },
  { before: /^UNION / },
  { before: /^(WHEN (NOT )?MATCHED) / },
  { before: /^(SELECT|FROM|(LEFT )?JOIN|USING|ON|SET|VALUES|WHERE|HAVING|(GROUP|ORDER) BY|ROWS BETWEEN) / },
  { after: /^,$/, isIndented: true },
  { before: /^(WHEN|ELSE) / },
  { before: /^THEN /, isIndented: true },
  { before: /^OR /, isIndented: true },
  { before: /^AND /, isIndented: true },
];

/** Brackets, and CASE with its END, become nested lists. */
function parse(sql: string): Token[] {
  const open: Token[][] = [[]];
  for (const [token] of sql.matchAll(TOKEN)) {
    if (token === "(" || token === "CASE") open.push([]);
    open.at(-1).push(/^\s/.test(token) ? " " : token);
    if (token === ")" || token === "END") open.at(-2).push(open.pop());
  }
  return open[0];
}

const textOf = (tokens: Token[]) => tokens.flat(Infinity).join("");

function split(tokens: Token[], { before, after }: (typeof BREAKS)[number]): Token[][] {
  const parts: Token[][] = [[]];
  for (const [index, token] of tokens.entries()) {
    const isMidPhrase =
      /^(DISTINCT|DELETE|LEFT|UPDATE)$/.test(`${tokens[index - 2]}`) && /FROM|JOIN|SET/.test(`${token}`);
    const ahead = tokens.slice(index, index + 6).map((each) => (typeof each === "string" ? each : "()"));
    if (before?.test(ahead.join("")) && !isMidPhrase) parts.push([]);
    if (token !== " " || parts.at(-1).length > 0) parts.at(-1).push(token);
    if (typeof token === "string" && after?.test(token)) parts.push([]);
  }
  return parts.filter((part) => part.length > 0);
}

/** Puts a list's short items side by side. */
function packed(parts: Token[][], room: number): Token[][] {
  const isShort = (part: Token[]) => textOf(part).length <= 40;
  const rows: Token[][] = [];
  for (const [index, part] of parts.entries()) {
    const joined = [...(rows.at(-1) ?? []), " ", ...part];
    if (index > 0 && isShort(part) && isShort(parts[index - 1]) && textOf(joined).length <= room)
      rows.splice(-1, 1, joined);
    else rows.push(part);
  }
  return rows;
}

function lines(tokens: Token[], indent: string): string[] {
  const whole = `${indent}${textOf(tokens).trim()}`;
  if (whole.length <= WIDTH) return [whole];
  for (const rule of BREAKS) {
    const parts = split(tokens, rule);
    if (parts.length === 1) continue;
    const hanging = rule.isIndented && /^[A-Z]+ /.test(whole.trim()) ? `${indent}  ` : indent;
    const rows = rule.after?.test(",") ? packed(parts, WIDTH - hanging.length - 3) : parts;
    if (rows.length > 1) return rows.flatMap((row, index) => lines(row, index > 0 ? hanging : indent));
  }
  const [longest] = tokens.filter(Array.isArray).sort((a, b) => textOf(b).length - textOf(a).length);
  if (!longest) return [whole];
  const at = tokens.indexOf(longest);
  return [
    ...lines([...tokens.slice(0, at), longest[0]], indent),
    ...lines(longest.slice(1, -1), `${indent}  `),
    ...lines([longest.at(-1), ...tokens.slice(at + 1)], indent),
  ];
}

/** Breaks a statement into lines for reading. Only white space changes. */
export function layOut(sql: string): string {
  return `${lines(parse(sql), "").join("\n")};`;
}
