import type { SourceDefinition } from "connector/contracts";

export const builtInSources: Record<string, () => Promise<{ default: SourceDefinition }>> = {
  file: () => import("connector/source-file"),
  sprout: () => import("connector/source-sprout"),
  "sprout-demo": () => import("./demo/demo-source.js"),
  airbyte: async () => ({ default: (await import("connector/protocol")).airbyteSource }),
  singer: async () => ({ default: (await import("connector/protocol")).singerSource }),
};
