import { instant, type SourceDefinition } from "connector/sdk";
import sprout from "connector/source-sprout";
import { startSimulator } from "connector/sprout-simulator";
import { z } from "zod";

const config = z.strictObject({ start_date: instant() });

/** The real Sprout source, against a simulator that lives as long as the command. */
const demoSource: SourceDefinition<typeof config> = {
  name: "sprout-demo",
  config,
  opensOffline: true,
  async open({ start_date }, context) {
    const simulator = await startSimulator({ requestsPerMinute: Infinity });
    context.onClose(() => simulator.close());
    context.log("This is the demo: its Sprout data is simulated");
    const settings = sprout.config.parse({
      token: simulator.token,
      customer_id: simulator.customerId,
      base_url: simulator.url,
      start_date,
    });
    // The simulator has no quota to share, or to count against.
    return sprout.open(settings, { ...context, budget: () => ({ take: () => 0 }) });
  },
};

export default demoSource;
