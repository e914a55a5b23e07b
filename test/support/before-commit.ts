import { connectors } from "../../packages/cli/src/registry.js";

/** The library's `connectors`, with something that happens just before each commit to a built-in destination. */
export function beforeEachCommit(happen: () => unknown) {
  return {
    async destination(type, directory) {
      const definition = await connectors.destination(type, directory);
      const open = (...args) => {
        const opened = definition.open(...args);
        const commit = opened.commit.bind(opened);
        opened.commit = async (changes) => {
          await happen();
          return commit(changes);
        };
        return opened;
      };
      return { ...definition, open };
    },
  };
}
