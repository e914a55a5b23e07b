export { highestInteger, highestTime } from "./cursors/highest-value.js";
export { defineSource } from "./define-source.js";
export { type Cursor, defineStream, type Page, type Resumable, type Stream } from "./define-stream.js";
export { ConfigError, ConnectorError, type FailureKind } from "./errors.js";
export { type ColumnType, columnTypes, decimal, type Field } from "./fields.js";
export { type Auth, apiKey, basic, bearer } from "./http/auth.js";
export { HttpClient, type HttpOptions, type HttpReply, type HttpRequest, hasStatus } from "./http/client.js";
export { followPages } from "./http/follow-pages.js";
export { HttpError } from "./http/http-error.js";
export { clientCredentials, refreshToken } from "./http/oauth.js";
export type { Interceptor } from "./http/transport.js";
export { ExactNumber, type Json, parseJson, stringifyJson } from "./json.js";
export { literalPattern, type PlainMatcher, PlainRow, type PlainRows } from "./plain-rows.js";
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
export { hideSecret, secret } from "./secrets.js";
export type {
  SourceContext,
  SourceDefinition,
  SourceRecord,
  StreamInfo,
  StreamPrivacy,
  StreamRequest,
} from "./source.js";
export { examineSource, type SourceReport, type SourceTestOptions, testSource } from "./testing/source-test.js";
export { duration, instant } from "./time.js";
export { type DaySlice, dayWindows } from "./windows/day-windows.js";
export { timeWindows, type Window, type WindowSlice } from "./windows/time-windows.js";
