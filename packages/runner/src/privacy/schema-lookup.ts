import type { ValueSchema } from "connector/contracts";
import { splitKeys, startsWithKeys } from "./names.js";

/** What a schema says of a path. */
export interface SchemaVerdict {
  verdict: "declared" | "possible" | "impossible";
  /** The first key that it does not declare, and those that it does at that place. */
  missing?: { key: string; beside: string[] };
}

const BEST_FIRST: SchemaVerdict["verdict"][] = ["declared", "possible", "impossible"];

export function bestOf(findings: SchemaVerdict[]): SchemaVerdict {
  // Among equals, one that has names to suggest.
  const rank = ({ verdict, missing }: SchemaVerdict): number =>
    2 * BEST_FIRST.indexOf(verdict) + (missing?.beside.length ? 0 : 1);
  return findings.toSorted((a, b) => rank(a) - rank(b))[0] ?? { verdict: "impossible" };
}

export function lookUpPath(schema: ValueSchema | boolean | undefined, keys: string[]): SchemaVerdict {
  const [key] = keys;
  if (key === undefined) return { verdict: "declared" };
  if (typeof schema !== "object" || schema === null) return { verdict: schema === false ? "impossible" : "possible" };
  const options = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
  const types = [schema.type ?? (options.length > 0 && !schema.properties ? [] : "object")].flat();
  const ofType = (type: string): SchemaVerdict[] => {
    if (type === "array") return [schema.items, schema.prefixItems ?? []].flat().map((item) => lookUpPath(item, keys));
    // Text may hold JSON.
    if (type === "string") return [{ verdict: schema.format || schema.enum ? "impossible" : "possible" }];
    return type === "object" ? lookInObject(schema, key, keys) : [];
  };
  return bestOf([...options.map((option) => lookUpPath(option, keys)), ...types.flatMap(ofType)]);
}

function lookInObject(schema: ValueSchema, key: string, keys: string[]): SchemaVerdict[] {
  const properties = Object.entries(schema.properties ?? {});
  const findings = properties.flatMap(([name, property]) => {
    const own = splitKeys([name]);
    return startsWithKeys(keys, own) ? lookUpPath(property, keys.slice(own.length)) : [];
  });
  const missing = { key, beside: properties.map(([name]) => name) };
  return findings.length > 0 ? findings : [{ verdict: isClosed(schema) ? "impossible" : "possible", missing }];
}

export function isClosed(schema: ValueSchema | undefined): boolean {
  return schema?.additionalProperties === false && !schema.patternProperties;
}
