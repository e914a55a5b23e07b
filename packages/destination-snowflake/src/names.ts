import { quoteIdentifier } from "connector/warehouse";
import type { SnowflakeSettings } from "./config.js";

export type Place = Pick<SnowflakeSettings, "database" | "schema">;

// ASCII only: other letters need quotes anyway, and some, such as ß, would not survive the way back.
const upperCase = (name: string): string => name.replace(/[a-z]+/g, (letters) => letters.toUpperCase());

/** In upper case, so that users can write the name without quotes. */
export function identifier(name: string): string {
  return quoteIdentifier(upperCase(name));
}

/** The reverse of `identifier`. */
export function nameOf(stored: string): string | undefined {
  return /[a-z]/.test(stored) ? undefined : stored.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** A name in the configuration is read as in SQL: exactly if it is in double quotes, otherwise in upper case. */
export function storedName(configured: string): string {
  return /^"(.+)"$/s.exec(configured)?.[1]?.replaceAll('""', '"') ?? upperCase(configured);
}

export function databaseName({ database }: Place): string {
  return quoteIdentifier(storedName(database));
}

export function schemaName(place: Place): string {
  return `${databaseName(place)}.${quoteIdentifier(storedName(place.schema))}`;
}

export function objectName(place: Place, name: string): string {
  return `${schemaName(place)}.${identifier(name)}`;
}

export function literal(text: string): string {
  return `'${text.replace(/['\\]/g, "$&$&")}'`;
}
