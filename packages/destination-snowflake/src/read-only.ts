import { ConfigError } from "connector/contracts";

const QUOTED_OR_COMMENT = /'(?:[^'\\]|\\.)*'|"[^"]*"|\$\$.*?\$\$|\/\*.*?\*\/|(?:--|\/\/)[^\r\n]*/gs;
const READS = /^[\s(]*(select|with|show|describe|desc|explain)\b/i;
// The ways to reach a second statement from one that starts as a query.
const CHAINS = /;\s*\S|->>|\bas\s+procedure\b/i;

/** Snowflake has no read-only transaction, so the text is checked. That stops mistakes; use grants for more. */
export function assertReadOnly(sql: string): void {
  const code = sql.replace(QUOTED_OR_COMMENT, " ");
  if (!READS.test(code)) throw new ConfigError("The query failed: only a query that reads is allowed");
  if (CHAINS.test(code)) throw new ConfigError("The query failed: give exactly one statement");
}
