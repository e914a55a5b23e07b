import { ConfigError } from "connector/contracts";
import type { Owner } from "./state.js";
import type { Work } from "./types.js";

export const APART = "Give one of them a table_prefix, or the stream a target_table";

/** Refuses a table that holds the rows of another connection, source or stream. */
export function assertOwner(
  table: string,
  owner: Owner | null,
  { owner: wanted, spell }: Pick<Work, "owner" | "spell">,
): void {
  if (!owner) return;
  if (owner.connection !== undefined && owner.connection !== wanted.connection) {
    const rename = spell(`rename --from-connection ${owner.connection}`);
    throw new ConfigError(
      `The table ${table} belongs to the connection ${owner.connection}, not to ${wanted.connection}. ${APART}. If the connection was only renamed, or is to take the table over, run ${rename}`,
    );
  }
  if (owner.source === wanted.source && owner.stream === wanted.stream) return;
  const rename = spell(`rename --stream ${wanted.stream} --from-table ${table}`);
  throw new ConfigError(
    `The table ${table} holds ${owner.stream} from ${owner.source}, not ${wanted.stream} from ${wanted.source}. Give this stream another target_table` +
      (owner.source === wanted.source ? `. If the stream was only renamed, run ${rename}` : ""),
  );
}
