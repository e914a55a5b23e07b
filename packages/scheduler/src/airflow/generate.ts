import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ConfigError, describeError } from "connector/contracts";
import { Agenda, type Entry, pathOf } from "../agenda.js";
import { type DagOptions, dagFile, dagId, HEADER } from "./dag-file.js";

export interface GenerateOptions extends DagOptions {
  config: string;
  /** Only this connection's schedules, and the transformations that follow it. */
  connection?: string;
  out: string;
  /** Default: the absolute path of `config`. */
  workerConfig?: string;
}

export interface GeneratedDags {
  dags: { name: string; dagId: string; file: string }[];
  notes: string[];
}

// The crons that mean the same to croner and Airflow. They disagree on where a field of seconds goes.
const SHARED_CRON = /^(@(hourly|daily|weekly|monthly|yearly)|(([\d*,/#L-]|[a-z]{3})+(\s+|$)){5})$/i;

/** Writes a DAG file for each schedule and transformation. No secret is read, so none can be written. */
export async function generateDags(options: GenerateOptions): Promise<GeneratedDags> {
  const { config, out, prefix, workerConfig = resolve(config) } = options;
  if (!/^[a-z]\w{0,59}$/i.test(prefix))
    throw new ConfigError("--prefix must be a letter, followed by up to 59 letters, digits and underscores");
  const agenda = await Agenda.read(config);
  const command = [...options.command, `--config=${workerConfig}`];
  const dags = agenda.selectSome([], options.connection).map((entry) => {
    if (entry.kind === "schedule" && !SHARED_CRON.test(entry.cron)) {
      const message = `schedule ${entry.name}: Airflow needs a standard cron expression of five fields`;
      throw agenda.project.file.error([...pathOf(entry), "cron"], message);
    }
    const id = dagId(prefix, entry);
    const file = join(out, `${id}.py`);
    if (existsSync(file) && !isGenerated(file))
      throw new ConfigError(`${file} was not written by connector. Move it, or choose another --prefix`);
    return { name: entry.name, dagId: id, file, text: dagFile(entry, { prefix, command }) };
  });

  try {
    mkdirSync(out, { recursive: true });
    for (const { file, text } of dags) {
      // Airflow may read the folder at any moment.
      writeFileSync(`${file}.new`, text);
      renameSync(`${file}.new`, file);
    }
  } catch (error) {
    throw new ConfigError(`Cannot write to ${out}: ${describeError(error)}`, { cause: error });
  }
  return {
    dags: dags.map(({ text: _, ...dag }) => dag),
    notes: [...leftoverNotes(agenda.select(), options), ...unscheduledNotes(agenda)],
  };
}

function isGenerated(file: string): boolean {
  return readFileSync(file, "utf8").startsWith(HEADER);
}

function leftoverNotes(entries: Entry[], { out, prefix }: GenerateOptions): string[] {
  const current = entries.map((entry) => `${dagId(prefix, entry)}.py`);
  return readdirSync(out)
    .filter((name) => name.startsWith(`${prefix}_`) && name.endsWith(".py") && !current.includes(name))
    .map((name) => join(out, name))
    .filter(isGenerated)
    .map((file) => `${file} matches no schedule of this configuration. Delete it if its schedule is gone`);
}

function unscheduledNotes(agenda: Agenda): string[] {
  return agenda.project.connectionNames
    .filter((connection) => agenda.syncsOf(connection).length === 0)
    .flatMap((connection) =>
      agenda
        .downstreamOf(connection)
        .map(({ name }) => `No schedule syncs ${connection}, so Airflow will not trigger ${name} by itself`),
    );
}
