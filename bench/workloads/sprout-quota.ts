import { type Simulator, startSimulator } from "connector/sprout-simulator";
import { isoTime } from "connector/time";
import { withProject } from "../harness.js";
import { report } from "../report.js";

const LIMIT = 60;
const MINUTE = 60_000;
const DAY = 86_400_000;
const PAGE_SIZE = 100;

/** A backfill that takes over two of Sprout's minutes, with the limit enforced. One profile is in two groups. */
export default async function sproutQuota(): Promise<void> {
  const until = Math.floor(Date.now() / DAY) * DAY;
  const since = isoTime(until - 100 * DAY);
  const simulator = await startSimulator({ since, messagesPerDay: 105, latencyMs: 300, requestsPerMinute: LIMIT });
  const config = {
    token: simulator.token,
    customer_id: simulator.customerId,
    base_url: simulator.url,
    start_date: since,
  };
  try {
    const messages = simulator.messages().filter(({ created_time }) => Date.parse(created_time) < until);
    await withProject({ source: { type: "sprout", config }, streams: { messages: {} } }, async (project) => {
      await project.connector("backfill", "--since", since, "--until", isoTime(until));
      await project.expectValue("select count(*) from messages", messages.length);
    });
    const { requests } = simulator;
    // Whole minutes only: the limit lets a last, partial one go in a burst, which would flatter the rate.
    const minutes = Math.floor((requests.length - 1) / LIMIT);
    const elapsed = (requests[minutes * LIMIT]?.at ?? Number.NaN) - (requests[0]?.at ?? 0);
    const fewest = fewestRequests(
      simulator,
      messages.map((message) => message.customer_profile_id),
    );
    report(`share of the allowed rate, over ${minutes} minutes`, (100 * minutes * MINUTE) / elapsed, "%", {
      atLeast: 95,
    });
    report("answers of 429", requests.filter(({ status }) => status === 429).length, "", { atMost: 0 });
    report(`${requests.length} requests, against the fewest (${fewest})`, requests.length / fewest, "x", {
      atMost: 1.05,
    });
  } finally {
    await simulator.close();
  }
}

/** The list of profiles, then full pages under each group, since a group hides the others' tags. */
function fewestRequests({ groups, profiles }: Simulator, profileOfEachMessage: number[]): number {
  return groups.reduce((sum, { group_id }) => {
    const members = profiles.flatMap((profile) =>
      profile.groups.includes(group_id) ? profile.customer_profile_id : [],
    );
    return sum + Math.ceil(profileOfEachMessage.filter((id) => members.includes(id)).length / PAGE_SIZE);
  }, 1);
}
