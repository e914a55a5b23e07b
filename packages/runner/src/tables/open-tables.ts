import type { Destination, Source, Step } from "connector/contracts";
import type { Connection } from "../connection.js";
import {
  assertClockAgrees,
  type Findings,
  type Goal,
  isMeantFor,
  isPlaceholder,
  laneOf,
  madeFor,
  openTable,
  staysGuarded,
  type Work,
} from "../lifecycle/index.js";
import { tableOf, withMargins } from "../plan.js";
import { tryUnseal } from "../privacy/sealed-state.js";
import { isGuarded } from "../privacy/stream-privacy.js";
import { storedErasures } from "./all-states.js";
import { inheritsPrivacy, planAsMade } from "./as-made.js";
import { assertNoRival } from "./rivals.js";
import type { Surveyed } from "./survey.js";
import { Table, thisMoment } from "./table.js";

/** As much of a job as it takes to open its tables. */
export interface Opener extends Pick<Work, "startedAt" | "asOf" | "allowShrink"> {
  id: string;
  connection: Connection;
  source: Source;
  /** The source's kind and account. */
  identity: string;
  destination: Destination;
  /** Durations that take the place of each stream's own. */
  margins: { overlap?: string; buffer?: string };
}

export interface OpenedTable {
  table: Table;
  findings: Findings;
  /** What must be done to its rows when its state is first stored. */
  repairs: Step[];
}

/** A job's work on a stream, planned for the table that it has. */
export async function planWork(
  { id, connection, source, identity, destination, startedAt, asOf, allowShrink, margins }: Opener,
  stream: string,
  goal: Goal,
  survey: Map<string, Surveyed>,
): Promise<{ work: Work; notes: string[] }> {
  const owner = { connection: connection.name, source: identity, stream };
  const { saved } = survey.get(tableOf(connection, stream, destination.traits)) as Surveyed;
  const { plan: made, notes } = await planAsMade(connection, stream, madeFor(goal, owner, saved));
  const isBesideProtected =
    staysGuarded(goal, saved) ||
    saved?.table.erasures !== undefined ||
    [...survey.values()].some((each) => inheritsPrivacy(connection, each.saved));
  const plan = { ...withMargins(made, margins), isBesideProtected, cursorHadErased: saved?.table.cursorHadErased };
  const work: Work = {
    job: id,
    owner,
    goal,
    plan,
    lane: laneOf(goal, plan),
    startedAt,
    asOf,
    allowShrink,
    isGuarded: isGuarded(connection, source, plan),
    overtaken: [],
    spell: connection.spell,
  };
  return { work, notes };
}

/** Works out, without writing, what each table's state must become. It throws for what no stream should go on after. */
export async function openTables(
  { connection, source, destination }: Opener,
  works: Work[],
  survey: Map<string, Surveyed>,
): Promise<OpenedTable[]> {
  const opened: OpenedTable[] = [];
  const isNew = ({ plan }: Work): boolean => !survey.get(plan.table)?.saved?.table.owner;
  const erasures = works.some(isNew) ? await storedErasures(destination) : [];
  for (const work of works) {
    const surveyed = survey.get(work.plan.table) as Surveyed;
    assertClockAgrees(surveyed.clockLead);
    const found = {
      ...surveyed,
      traits: destination.traits,
      sharesState: source.sharesState?.([tryUnseal(connection, surveyed.saved?.live.cursor ?? null) ?? null]) ?? false,
      erasures: isNew(work) ? erasures.filter((erasure) => isMeantFor(erasure, work.owner)) : [],
      adoptedGeneration: work.plan.settings.adopt ? await highestGeneration(destination, surveyed) : undefined,
    };
    const { state, layout, findings, repairs } = openTable(found, work, thisMoment());
    opened.push({ table: new Table(surveyed.name, surveyed, state, layout), findings, repairs });
  }
  const unclaimed = opened.filter(({ table }) => table.saved?.table.owner?.connection !== connection.name);
  await assertNoRival(
    connection,
    unclaimed.map(({ table }) => table.name),
  );
  return opened;
}

async function highestGeneration(destination: Destination, surveyed: Surveyed): Promise<number | undefined> {
  if ((surveyed.saved && !isPlaceholder(surveyed.saved)) || !surveyed.tables.get(surveyed.name)?.has("_generation_id"))
    return undefined;
  const found = await destination.generations(
    { ...surveyed, layout: { columns: [], write: "append", key: [], order: [] } },
    [],
  );
  return found.at(-1)?.generation ?? undefined;
}
