import { join, resolve } from "node:path";
import { ConfigError } from "connector/contracts";
import { ConfigFile } from "./config-file.js";
import { projectSchema } from "./project-schema.js";
import { type ConnectionSettings, connectionSchema } from "./schema.js";
import { suggest } from "./suggest.js";

/** A `connector.yaml`. A connection or schedule is checked, and needs its variables, only when it is used. */
export class Project {
  readonly file: ConfigFile;
  readonly stateDirectory: string;
  readonly credentialsDirectory: string;
  readonly connectionNames: string[];
  readonly scheduleNames: string[];
  readonly transformationNames: string[];

  constructor(config: string | object = "connector.yaml", standIn?: string) {
    this.file = new ConfigFile(config, standIn);
    const settings = this.file.read([], projectSchema, ["connections", "schedules", "transformations"]);
    const { state_dir, credentials_dir, connections } = settings;
    this.stateDirectory = resolve(this.file.directory, state_dir);
    this.credentialsDirectory = resolve(this.file.directory, credentials_dir ?? join(state_dir, "credentials"));
    this.connectionNames = Object.keys(connections);
    this.scheduleNames = Object.keys(settings.schedules ?? {});
    this.transformationNames = Object.keys(settings.transformations ?? {});
  }

  /** The name may be left out if there is only one. */
  connectionName(name: string | undefined): string {
    const names = this.connectionNames;
    const [only] = names;
    if (only === undefined) throw this.file.error(["connections"], "there are no connections");
    if (name === undefined && names.length > 1)
      throw new ConfigError(`Name a connection with --connection: ${names.join(", ")}`);
    if (name !== undefined && !names.includes(name))
      throw new ConfigError(`There is no connection "${name}". ${suggest(name, names)}`);
    return name ?? only;
  }

  connection(name: string): ConnectionSettings {
    const deferred = ["source", "destination"].map((side) => `connections.${name}.${side}.config`);
    return this.file.read(["connections", name], connectionSchema, deferred);
  }

  /** Throws now for a variable that the connection would later lack. */
  checkVariables(connection: string): void {
    this.file.read(["connections", connection], connectionSchema);
  }
}
