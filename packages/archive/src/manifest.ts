/** The files of one commit. Those that no manifest lists belong to a commit that did not happen. */
export interface Manifest {
  key: string;
  connection: string;
  stream: string;
  commit: string;
  job: string;
  generation: number;
  files: { key: string; records: number }[];
}

export const manifestText = (manifest: Manifest): string => `${JSON.stringify(manifest, undefined, 2)}\n`;
