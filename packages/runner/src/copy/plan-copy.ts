import { isDeepStrictEqual } from "node:util";
import { ConfigError, type Json, ownColumns } from "connector/contracts";
import { z } from "zod";
import type { Connection } from "../connection.js";
import {
  assertOwner,
  compareTerms,
  hasLoaded,
  isMeantFor,
  isPlaceholder,
  mergedErasures,
  type Owner,
  termsOf,
  type Work,
} from "../lifecycle/index.js";
import { problemOf } from "../operations/status.js";
import { tableOf } from "../plan.js";
import { saltOf } from "../privacy/salt.js";
import { seal, unseal } from "../privacy/sealed-state.js";
import { storedErasures } from "../tables/all-states.js";
import { type Opener, openTables, planWork } from "../tables/open-tables.js";
import { assertNoRival } from "../tables/rivals.js";
import { storedStreams } from "../tables/stored-streams.js";
import { type Surveyed, surveyTables } from "../tables/survey.js";
import { Table } from "../tables/table.js";
import { type Transplant, transplant } from "./transplant.js";

/** One table's copy. */
export interface CopyPlan extends Transplant {
  stream: string;
  original: Table;
  table: Table;
}

/** Plans the selected streams that the origin has loaded, and refuses whatever would make a copy wrong. */
export async function planCopies(origin: Connection, job: Opener): Promise<CopyPlan[]> {
  const { connection, destination } = job;
  const originals = await loadedIn(origin, connection);
  const nameOf = (stream: string): string => tableOf(connection, stream, destination.traits);
  const survey = await surveyTables(destination, [...originals.keys()].map(nameOf), true);
  const erasures = await storedErasures(destination);
  const plans: CopyPlan[] = [];
  for (const [stream, original] of originals) {
    const target = survey.get(nameOf(stream)) as Surveyed;
    const owner = { connection: connection.name, source: job.identity, stream };
    assertSameSource(origin, connection, original, owner);
    assertVacant(origin, connection, target, owner);
    const moved = transplant(original, owner, target.tables.get(target.name), destination.traits);
    const { state } = moved;
    if (
      origin.settings.destination.type !== connection.settings.destination.type &&
      state.table.shape.key.some(({ type }) => type === "json")
    )
      throw new ConfigError(
        `The key of ${stream} holds JSON, which databases spell differently, so it cannot be copied. Sync it instead`,
      );
    const work = await assertFits(origin, job, { ...target, hasRows: original.hasRows }, moved);
    state.live.cursor = resealed(origin, connection, work, state.live.cursor);
    state.table.erasures = mergedErasures(
      state.table.erasures,
      erasures.filter((erasure) => isMeantFor(erasure, owner)),
    );
    plans.push({
      ...moved,
      stream,
      original,
      table: new Table(target.name, target, target.saved ?? state, moved.layout),
    });
  }
  await assertNoRival(
    connection,
    plans.flatMap(({ table }) => (table.saved?.table.owner ? [] : table.name)),
  );
  return plans;
}

async function loadedIn(origin: Connection, connection: Connection): Promise<Map<string, Table>> {
  const selected = await connection.selectedStreams();
  const loaded = new Map<string, Table>();
  for (const stored of await storedStreams(origin, selected)) {
    const { stream, table } = stored;
    const isLoaded =
      table?.state.table.owner?.stream === stream && (hasLoaded(table.state) || table.state.table.copy !== undefined);
    if (!isLoaded && connection.options.streams?.length)
      throw new ConfigError(`${origin.name} has not loaded ${stream}`);
    const problem = isLoaded && problemOf(stored);
    if (problem) throw new ConfigError(`In ${origin.name}, ${problem}. Mend that before copying ${stream}`);
    if (isLoaded) loaded.set(stream, table);
  }
  if (loaded.size === 0) throw new ConfigError(`${origin.name} has loaded none of the streams of ${connection.name}`);
  const cursors = [...loaded].map(([stream, { state }]) => unseal(origin, stream, state.live.cursor));
  if (
    selected.length < (await connection.configuredStreams()).length &&
    (await connection.source()).sharesState?.(cursors)
  )
    throw new ConfigError(`The streams of ${connection.name} share one state, so they go together: leave out --stream`);
  return loaded;
}

/** A source that does not say whose data it reads is the same only with the same settings. */
function assertSameSource(
  origin: Connection,
  connection: Connection,
  { name, state }: Table,
  owner: Required<Owner>,
): void {
  const [theirs, ours] = [origin.settings.source, connection.settings.source];
  const { source } = state.table.owner as Owner;
  if (source !== connection.identityIn(origin.name, owner.source))
    throw new ConfigError(
      `The table ${name} of ${origin.name} is from ${source}, and ${connection.name} reads ${owner.source}`,
    );
  const hasAccount = !connection.isNamedByConnection && owner.source !== connection.sourceKind;
  const settingsOf = (each: Connection): unknown =>
    each.project.file.read(["connections", each.name, "source"], z.unknown());
  if (!hasAccount && !(theirs.type === ours.type && isDeepStrictEqual(settingsOf(origin), settingsOf(connection))))
    throw new ConfigError(
      `The sources of ${origin.name} and ${connection.name} have different settings, and do not say whose data they read. Make them the same for the copy`,
    );
}

function assertVacant(origin: Connection, connection: Connection, target: Surveyed, owner: Required<Owner>): void {
  const { name, tables, hasRows } = target;
  const saved = target.saved && !isPlaceholder(target.saved) ? target.saved : undefined;
  if (saved && (tables.has(name) || !hasLoaded(saved)))
    assertOwner(name, saved.table.owner, { owner, spell: connection.spell });
  if (saved?.table.copy?.from === origin.name) return;
  if (!saved && tables.has(name))
    throw new ConfigError(
      `The table ${name} exists, and connector did not make it. Drop it, or give ${owner.stream} another target_table`,
    );
  if (hasRows || saved?.intent || saved?.table.removals)
    throw new ConfigError(
      `The table ${name} of ${connection.name} already has rows${hasRows ? "" : " beside it"}, so nothing was copied. To replace them, first run ${connection.spell("clear", owner.stream)}`,
    );
}

/** Opens the copy as its first sync would, so that no value is copied which the target's settings protect. */
async function assertFits(
  origin: Connection,
  job: Opener,
  target: Surveyed,
  { state, layout }: Transplant,
): Promise<Work> {
  const { connection } = job;
  const { stream } = state.table.owner as Owner;
  const catalog = new Map([...layout.columns, ...ownColumns(layout)].map(({ name, type }) => [name, type]));
  const survey = new Map([[target.name, { ...target, saved: state, tables: new Map([[target.name, catalog]]) }]]);
  const { work } = await planWork(job, stream, { kind: "sync" }, survey);
  const [opened] = await openTables(job, [work], survey);
  const { conflicts } = compareTerms(state.table, termsOf(work.plan, opened?.table.layout ?? layout));
  if (work.plan.privacy && (!state.table.contract || state.table.predatesContract))
    conflicts.push("its rows are from before their privacy settings were recorded");
  if (conflicts.length === 0) return work;
  throw new ConfigError(
    `What ${origin.name} has loaded of ${stream} does not fit the settings of ${connection.name}: ${conflicts.join("; ")}. ` +
      `Give both the same settings, and run ${origin.spell("refresh --remove", stream)} if that changes those of ${origin.name}`,
  );
}

function resealed(origin: Connection, connection: Connection, { isGuarded, plan }: Work, stored: Json): Json {
  const cursor = unseal(origin, plan.stream, stored);
  const [wasSealed, salt] = [cursor !== stored, saltOf(connection)];
  if (wasSealed && salt === undefined)
    throw connection.error(
      ["hash_salt"],
      `${origin.name} keeps the position of ${plan.stream} encrypted, so ${connection.name} needs a hash_salt too`,
    );
  return seal(cursor, wasSealed || isGuarded ? salt : undefined);
}
