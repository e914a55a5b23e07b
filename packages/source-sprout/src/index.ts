import { defineSource } from "connector/sdk";
import { ifInPlan } from "./access.js";
import { SproutApi } from "./api.js";
import { casesStream } from "./cases.js";
import { config } from "./config.js";
import { listeningMessagesStream } from "./listening-messages.js";
import { listeningMetricsStream } from "./listening-metrics.js";
import { messagesStream } from "./messages.js";
import { metadataStreams } from "./metadata.js";
import { postAnalyticsStream } from "./post-analytics.js";
import { profileAnalyticsStream } from "./profile-analytics.js";
import { scopeOf } from "./scope.js";

export default defineSource({
  name: "sprout",
  config,
  connect: (settings, context) => new SproutApi(settings, context),
  opensOffline: true,
  identity: async (api) => `customer ${await api.customerId()}`,
  check: scopeOf,
  streams(api) {
    const streams = {
      messages: messagesStream(api),
      ...metadataStreams(api),
      cases: casesStream(api),
      profile_analytics: profileAnalyticsStream(api),
      post_analytics: postAnalyticsStream(api),
      listening_messages: listeningMessagesStream(api),
      listening_metrics: listeningMetricsStream(api),
    };
    return Object.fromEntries(Object.entries(streams).map(([name, stream]) => [name, ifInPlan(api, stream)]));
  },
});
