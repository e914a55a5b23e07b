export {
  type ColumnType,
  ConfigError,
  ConnectorError,
  cellValue,
  columnTypes,
  decimal,
  ExactNumber,
  type FailureKind,
  type Field,
  hideSecret,
  type Interceptor,
  type Json,
  parseJson,
  type SourceContext,
  type SourceDefinition,
  type SourceRecord,
  type StreamInfo,
  type StreamPrivacy,
  type StreamRequest,
  secret,
  stringifyJson,
} from "connector/contracts";
export { streamRequest } from "connector/http";
export { examineSource, type SourceReport, type SourceTestOptions, testSource } from "connector/testing";
export { duration, instant } from "connector/time";
export { highestInteger, highestTime } from "./cursors/highest-value.js";
export { defineSource } from "./define-source.js";
export { type Cursor, defineStream, type Stream } from "./define-stream.js";
export { type Auth, apiKey, basic, bearer } from "./http/auth.js";
export { HttpClient, type HttpReply, hasStatus } from "./http/client.js";
export { followPages } from "./http/follow-pages.js";
export { HttpError } from "./http/http-error.js";
export { clientCredentials, refreshToken } from "./http/oauth.js";
export type { HttpOptions, HttpRequest } from "./http/options.js";
export {
  cursorPages,
  keysetPages,
  linkPages,
  nextUrlPages,
  numberedPages,
  offsetPages,
  type Paginator,
} from "./rest/paginators.js";
export { type RestApi, rest } from "./rest/rest.js";
export type { Page, Resumable } from "./streams/page.js";
export { type DaySlice, dayWindows } from "./windows/day-windows.js";
export { timeWindows, type Window, type WindowSlice } from "./windows/time-windows.js";
