import { ConnectorError, hasStatus, type Stream } from "connector/sdk";
import type { Profile, SproutApi } from "./api.js";
import { scopeOf } from "./scope.js";

/** Sprout answers 403 to what the account's plan lacks. Such a stream is skipped, and the others go on. */
export function ifInPlan(api: SproutApi, stream: Stream): Stream {
  return {
    ...stream,
    async *read(request, signal) {
      try {
        yield* stream.read(request, signal);
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        // A wrong customer_id is a 403 too. This request then fails, and reports that instead.
        await api.metadata("");
        throw new ConnectorError("unavailable", `the account's plan or the token does not cover it: ${error.message}`, {
          cause: error,
        });
      }
    },
  };
}

const isX = (profile: Profile): boolean => profile.network_type === "twitter";

/**
 * A stream over the profiles in scope. Without X's licence, Sprout may refuse any query that names an X profile.
 * Those are then left out and keep their position, so their history arrives once the licence does.
 */
export function overProfiles(api: SproutApi, define: (profiles: () => Promise<Profile[]>) => Stream): Stream {
  const all = async (): Promise<Profile[]> => (await scopeOf(api)).profiles;
  const stream = define(all);
  return {
    ...stream,
    async *read(request, signal) {
      let { state } = request;
      try {
        for await (const page of stream.read(request, signal)) {
          state = page.state ?? state;
          yield page;
        }
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        const profiles = await all();
        const others = profiles.filter((profile) => !isX(profile));
        if (others.length === 0 || others.length === profiles.length) throw error;
        const unread = "Sprout refused the X profiles (403), which need X's licence agreement";
        yield { records: [], unread };
        yield* define(async () => others).read({ ...request, state }, signal);
        api.context.log(`${request.stream}: ${unread}`);
      }
    },
  };
}

export function profileIds(profiles: Profile[]): string[] {
  return profiles.map((profile) => `${profile.customer_profile_id}`);
}
