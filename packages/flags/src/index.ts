export {
  ALLOW_SHRINK,
  type BackfillFlags,
  parseFlags,
  type RefreshFlags,
  refreshOptions,
  withBackfillFlags,
  withRefreshFlags,
} from "./load-flags.js";
export { positiveNumber, repeated, wholeNumber } from "./values.js";
