import { test } from "vitest";
import { suffer, withSequences } from "../model/explore.js";
import { MISHAPS } from "../model/mishaps.js";
import { KINDS } from "../model/model.js";
import { onEachDestination } from "../support/destinations.js";
import { UNLIMITED } from "./settings.js";

const change = (what, which) => ({ what, which, value: which % 3, lateness: 0.9 });
const changes = [...[0, 1, 2, 3].map((which) => change("add", which)), change("edit", 1), change("delete", 2)];

onEachDestination("every kind of stream", (destination) => {
  test.for(Object.keys(MISHAPS))("is right after %s", UNLIMITED, (mishap) =>
    withSequences(destination.fresh(), async (inSequence) => {
      for (const [choice, kind] of Object.keys(KINDS).entries()) {
        await inSequence(kind, async (sequence) => {
          await sequence.step({ minutes: 200, changes, command: "sync" });
          await suffer(sequence, { minutes: 200, changes, mishap, choice });
        }).catch((error) => {
          throw new Error(`a ${kind} stream`, { cause: error });
        });
      }
    }),
  );
});
