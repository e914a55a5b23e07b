import { commitCases } from "./commit-cases.js";
import { generationCases } from "./generation-cases.js";
import { historyCases } from "./history-cases.js";
import { mergeCases } from "./merge-cases.js";
import { removalCases } from "./removal-cases.js";
import { schemaCases } from "./schema-cases.js";
import { type DestinationUnderTest, Trial } from "./trial.js";
import { valueCases } from "./value-cases.js";

export interface ConformanceCase {
  name: string;
  /** Throws an `AssertionError` if the destination does not conform. */
  run(): Promise<void>;
}

/**
 * What every destination must do, as cases for any test runner.
 *
 * @example
 * import * as commands from "connector";
 * for (const { name, run } of destinationConformance({ commands, definition, freshConfig, execute })) test(name, run);
 */
export function destinationConformance<Config extends object>(
  subject: DestinationUnderTest<Config>,
): ConformanceCase[] {
  const cases = {
    ...commitCases,
    ...generationCases,
    ...mergeCases,
    ...historyCases,
    ...schemaCases,
    ...valueCases,
    ...removalCases,
  };
  return Object.entries(cases).map(([name, body]) => ({
    name,
    async run() {
      const trial = new Trial(subject);
      await body(trial).finally(() => trial.close());
    },
  }));
}
