import { defineSource } from "connector/sdk";
import { config } from "./config.js";
import { FileStream } from "./file-stream.js";
import { partsOf } from "./parts.js";

export default defineSource({
  name: "file",
  config,
  connect: ({ files, google }, context) => ({
    context,
    streams: Object.entries(files).map(
      ([name, settings]) => [name, new FileStream(settings, partsOf(settings, google, context), context)] as const,
    ),
  }),
  streams: ({ streams }) => Object.fromEntries(streams),
  async check({ streams, context }) {
    for (const [name, stream] of streams) await stream.check(context.privacyOf?.(name));
  },
});
