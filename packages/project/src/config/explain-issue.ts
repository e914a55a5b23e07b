import type { z } from "zod";
import { suggest } from "./suggest.js";

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
  array: "a list",
};

/** zod's complaint in a user's words. It quotes no value but a wrong choice, since any other may be a secret. */
export function explainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "unrecognized_keys": {
      const [key = ""] = issue.keys;
      return `is not a known key. ${suggest(key, Object.keys((issue.inst as z.ZodObject).shape))}`;
    }
    case "invalid_value":
      return `cannot be "${issue.input}". ${suggest(String(issue.input), issue.values.map(String))}`;
    case "invalid_type":
      return issue.input === undefined ? "is missing" : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.origin === "string" || issue.origin === "array")
        return issue.minimum === 1 ? "must not be empty" : undefined;
      return `must be ${issue.inclusive ? "at least" : "over"} ${issue.minimum}`;
    case "too_big":
      return issue.origin === "number"
        ? `must be ${issue.inclusive ? "at most" : "under"} ${issue.maximum}`
        : undefined;
    case "invalid_format":
      return issue.format === "url" ? "must be a URL such as https://example.com" : undefined;
    default:
      return undefined;
  }
}
