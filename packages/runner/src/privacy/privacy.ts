import type { FilterRules } from "../rows/privacy.js";

export interface PrivacySettings {
  exclude_columns?: string[];
  hash_columns?: string[];
}

/** An entry of one of the settings, as the user wrote it. */
export interface WrittenPath {
  setting: keyof PrivacySettings;
  written: string;
}

/** A stream's privacy settings, resolved against its fields. */
export interface Privacy extends FilterRules {
  /** The entries that the schema neither declares nor rules out. */
  unconfirmed: WrittenPath[];
}
