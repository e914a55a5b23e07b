import { ConfigError, hideSecret } from "connector/contracts";
import { type ConfigPath, type ConnectionSettings, connectionSchema, Project, suggest } from "connector/project";
import { loadHolidays } from "./holidays.js";
import {
  type AlertTarget,
  alertSchema,
  commandSchema,
  type ScheduleSettings,
  scheduleSchema,
  type TransformationSettings,
  transformationSchema,
} from "./schema.js";
import { Timetable } from "./timetable.js";

export interface Schedule extends ScheduleSettings {
  kind: "schedule";
  name: string;
  connection: string;
  timetable: Timetable;
  /** The connection's `streams`, if it lists any. */
  configuredStreams: ConnectionSettings["streams"];
}

export interface Transformation extends TransformationSettings {
  kind: "transformation";
  name: string;
}

export type Entry = Schedule | Transformation;

/** A project's schedules and transformations. Reading it needs no secret: alerts and commands are read on use. */
export class Agenda {
  static async read(config: string | object | undefined): Promise<Agenda> {
    const project = new Project(config);
    const schedules: Schedule[] = [];
    for (const name of project.scheduleNames) schedules.push(await readSchedule(project, name));
    const transformations = project.transformationNames.map((name) => readTransformation(project, name));
    const agenda = new Agenda(project, schedules, transformations);
    for (const transformation of transformations) agenda.#refuseCycle(transformation, []);
    return agenda;
  }

  private constructor(
    readonly project: Project,
    readonly schedules: Schedule[],
    readonly transformations: Transformation[],
  ) {}

  named(name: string): Entry {
    const entries = [...this.schedules, ...this.transformations];
    const entry = entries.find((each) => each.name === name);
    if (entry) return entry;
    const names = entries.map((each) => each.name);
    throw new ConfigError(`There is no schedule or transformation "${name}". ${suggest(name, names)}`);
  }

  /** The named entries or, with no name, all. `connection` narrows those to its schedules and what follows them. */
  select(names: string[] = [], connection?: string): Entry[] {
    const all = [...this.schedules, ...this.transformations];
    const entries = names.length > 0 ? [...new Set(names)].map((name) => this.named(name)) : all;
    if (connection === undefined) return entries;
    this.project.connectionName(connection);
    return entries.filter((entry) => this.connectionsOf(entry).includes(connection));
  }

  /** As `select`, but throws if there are none. */
  selectSome(names?: string[], connection?: string): Entry[] {
    const entries = this.select(names, connection);
    if (entries.length > 0) return entries;
    throw this.project.file.error(["schedules"], `there are no schedules${connection ? ` for ${connection}` : ""}`);
  }

  transformation(name: string): Transformation | undefined {
    return this.transformations.find((each) => each.name === name);
  }

  /** For a transformation, every connection upstream of it, however far. */
  connectionsOf(entry: Entry): string[] {
    if (entry.kind === "schedule") return [entry.connection];
    const connections = entry.after.flatMap((name) => {
      const upstream = this.transformation(name);
      return upstream ? this.connectionsOf(upstream) : name;
    });
    return [...new Set(connections)];
  }

  downstreamOf(connection: string): Transformation[] {
    return this.transformations.filter((each) => this.connectionsOf(each).includes(connection));
  }

  /** The schedules that sync a connection, or one of its streams. */
  syncsOf(connection: string, stream?: string): Schedule[] {
    return this.schedules.filter(
      (each) =>
        each.connection === connection &&
        each.run.command === "sync" &&
        (stream === undefined || (each.streams?.includes(stream) ?? true)),
    );
  }

  alertTarget(entry: Entry): AlertTarget | undefined {
    if (!hasAlert(entry)) return undefined;
    const target = this.project.file.read([...pathOf(entry), "on_failure"], alertSchema);
    // The address is a secret, since anyone who has it can post to it.
    if (target.webhook) hideSecret(target.webhook);
    return target;
  }

  command(transformation: Transformation): string[] {
    return this.project.file.read([...pathOf(transformation), "command"], commandSchema);
  }

  #refuseCycle(transformation: Transformation, trail: string[]): void {
    const { name, after } = transformation;
    if (trail.includes(name)) {
      const cycle = [...trail.slice(trail.indexOf(name)), name].join(" after ");
      throw this.project.file.error([...pathOf(transformation), "after"], `transformations form a cycle: ${cycle}`);
    }
    for (const upstream of after.flatMap((each) => this.transformation(each) ?? []))
      this.#refuseCycle(upstream, [...trail, name]);
  }
}

export const isSchedule = (entry: Entry): entry is Schedule => entry.kind === "schedule";

export const hasAlert = ({ on_failure }: Entry): boolean => on_failure !== undefined && on_failure !== null;

export function pathOf({ kind, name }: Pick<Entry, "kind" | "name">): ConfigPath {
  return [`${kind}s`, name];
}

/** Only this part of a connection is read, since the rest may need its secrets. */
export function configuredStreams(project: Project, connection: string): ConnectionSettings["streams"] {
  const streams = project.file.read(["connections", connection, "streams"], connectionSchema.shape.streams);
  return streams && Object.keys(streams).length > 0 ? streams : undefined;
}

async function readSchedule(project: Project, name: string): Promise<Schedule> {
  const { file, connectionNames } = project;
  const path = pathOf({ kind: "schedule", name });
  const refuse = (key: string, message: string): Error => file.error([...path, key], `schedule ${name}: ${message}`);
  const settings = file.read(path, scheduleSchema, [`schedules.${name}.on_failure`]);

  const connection = settings.connection ?? (connectionNames.length === 1 ? connectionNames[0] : undefined);
  if (connection === undefined) throw refuse("connection", `name its connection: ${connectionNames.join(", ")}`);
  if (!connectionNames.includes(connection))
    throw refuse("connection", `there is no connection "${connection}". ${suggest(connection, connectionNames)}`);

  const configured = configuredStreams(project, connection);
  const unknown = configured && settings.streams?.find((stream) => !Object.hasOwn(configured, stream));
  if (configured && unknown)
    throw refuse("streams", `${connection} has no stream "${unknown}". ${suggest(unknown, Object.keys(configured))}`);

  const holidays = await loadHolidays(settings.holidays, (message) => refuse("holidays", message));
  const timetable = new Timetable(settings, holidays);
  return { ...settings, kind: "schedule", name, connection, timetable, configuredStreams: configured };
}

function readTransformation(project: Project, name: string): Transformation {
  const { file, connectionNames, scheduleNames, transformationNames } = project;
  const path = pathOf({ kind: "transformation", name });
  if ([...connectionNames, ...scheduleNames].includes(name))
    throw file.error(path, `the transformation ${name} has the name of a connection or schedule. Rename one of them`);
  const deferred = ["command", "on_failure"].map((key) => `transformations.${name}.${key}`);
  const settings = file.read(path, transformationSchema, deferred);
  const upstreams = [...connectionNames, ...transformationNames];
  const unknown = settings.after.find((upstream) => !upstreams.includes(upstream));
  if (unknown !== undefined) {
    const message = `there is no connection or transformation "${unknown}". ${suggest(unknown, upstreams)}`;
    throw file.error([...path, "after"], `transformation ${name}: ${message}`);
  }
  return { ...settings, kind: "transformation", name, after: [...new Set(settings.after)] };
}
