import type { DestinationDefinition } from "connector/contracts";

/** Returns its argument, and gives `open` the type of the configuration. */
export function defineDestination<Config extends DestinationDefinition["config"]>(
  definition: DestinationDefinition<Config>,
): DestinationDefinition<Config> {
  return definition;
}
