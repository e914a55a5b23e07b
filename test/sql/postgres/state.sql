-- ==== Inspect, and again on finding that the tables are missing ====

SELECT 'column', CAST(table_name AS VARCHAR), CAST(column_name AS VARCHAR), CAST(data_type AS VARCHAR),
  CAST(numeric_precision AS VARCHAR), CAST(numeric_scale AS VARCHAR), CAST(is_required AS VARCHAR),
  CAST(is_referenced AS VARCHAR)
FROM (
  SELECT relname AS table_name, attname AS column_name,
    format_type(atttypid, atttypmod) AS data_type,
    NULL AS numeric_precision, NULL AS numeric_scale,
    attnotnull AND NOT atthasdef AND attidentity = '' AS is_required,
    (attrelid, attnum) IN (SELECT confrelid, unnest(confkey) FROM pg_constraint WHERE contype = 'f') AS is_referenced
  FROM pg_attribute
  JOIN pg_class r
  ON r.oid = attrelid
  JOIN pg_namespace n
  ON n.oid = relnamespace
  WHERE nspname = E'analytics'
    AND relkind IN ('r', 'p', 'v', 'm', 'f')
    AND attnum > 0
    AND NOT attisdropped
    AND attgenerated = ''
) c
WHERE LOWER(table_name) IN ($1) OR LOWER(table_name) LIKE '_connector_%'
UNION ALL
SELECT 'state', CAST(table_name AS VARCHAR), CAST(version AS VARCHAR), CAST(live_token AS VARCHAR),
  CAST(refresh_token AS VARCHAR), CAST(table_state AS VARCHAR), CAST(live_state AS VARCHAR),
  CAST(refresh_state AS VARCHAR)
FROM "analytics"."_connector_state"
WHERE table_name IN ($2)
UNION ALL
SELECT 'facts',
  CAST(CASE WHEN EXISTS (SELECT 1 FROM "analytics"."orders") THEN 'y' ELSE 'n' END AS VARCHAR),
  CAST(CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS bigint) AS VARCHAR),
  CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR); -- ["orders","orders"]

SELECT 'column', CAST(table_name AS VARCHAR), CAST(column_name AS VARCHAR), CAST(data_type AS VARCHAR),
  CAST(numeric_precision AS VARCHAR), CAST(numeric_scale AS VARCHAR), CAST(is_required AS VARCHAR),
  CAST(is_referenced AS VARCHAR)
FROM (
  SELECT relname AS table_name, attname AS column_name,
    format_type(atttypid, atttypmod) AS data_type,
    NULL AS numeric_precision, NULL AS numeric_scale,
    attnotnull AND NOT atthasdef AND attidentity = '' AS is_required,
    (attrelid, attnum) IN (SELECT confrelid, unnest(confkey) FROM pg_constraint WHERE contype = 'f') AS is_referenced
  FROM pg_attribute
  JOIN pg_class r
  ON r.oid = attrelid
  JOIN pg_namespace n
  ON n.oid = relnamespace
  WHERE nspname = E'analytics'
    AND relkind IN ('r', 'p', 'v', 'm', 'f')
    AND attnum > 0
    AND NOT attisdropped
    AND attgenerated = ''
) c
WHERE LOWER(table_name) IN ($1) OR LOWER(table_name) LIKE '_connector_%'
UNION ALL
SELECT 'facts', CAST('n' AS VARCHAR),
  CAST(CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS bigint) AS VARCHAR),
  CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR); -- ["orders"]

SELECT 1 FROM pg_namespace WHERE nspname = $1; -- ["analytics"]

-- ==== The first commit ====

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

CREATE SCHEMA IF NOT EXISTS "analytics";

CREATE TABLE IF NOT EXISTS "analytics"."_connector_state" (
  table_name VARCHAR PRIMARY KEY, version VARCHAR NOT NULL, live_token VARCHAR NOT NULL,
  refresh_token VARCHAR NOT NULL, table_state VARCHAR NOT NULL, live_state VARCHAR NOT NULL,
  refresh_state VARCHAR NOT NULL
);

COMMIT;

INSERT INTO "analytics"."_connector_state" (table_name, live_token, live_state)
VALUES ($1, $2, $3)
ON CONFLICT DO NOTHING; -- ["orders","new","{}"]

-- ==== Create a table, and add a JSON column ====

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

CREATE TABLE IF NOT EXISTS "analytics"."orders" (
  "id" bigint, "note" text, "updated" timestamp with time zone, "_generation_id" bigint,
  "_first_generation_id" bigint, "_sync_id" text,
  "_extracted_at" timestamp with time zone,
  "_loaded_at" timestamp with time zone,
  "_first_loaded_at" timestamp with time zone,
  "_meta" jsonb, "_extra" jsonb
);

COMMIT;

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

ALTER TABLE "analytics"."orders" ADD COLUMN IF NOT EXISTS "tags" jsonb;

COMMIT;

-- ==== What surrounds the steps of a later commit ====

BEGIN ISOLATION LEVEL READ COMMITTED;

UPDATE "analytics"."_connector_state"
SET live_token = $1, live_state = $2
WHERE table_name = $3 AND live_token = $4 AND EXISTS (SELECT 1 FROM "analytics"."orders"); -- ["new","{}","orders","old"]

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" bigint, "note" text, "updated" timestamp with time zone, "tags" jsonb,
  "_extracted_at" timestamp with time zone,
  "_meta" jsonb, "_extra" jsonb, "_key_hash" text, "_record_hash" text, "_deleted" boolean, "_seq" bigint
);

COPY "_connector_1c168adb00d2_stage" (
  "id", "note", "updated", "tags", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted", "_seq"
)
FROM STDIN (FORMAT csv, QUOTE E'''', ENCODING 'UTF8');

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "tags", "_extracted_at", "_meta", "_extra", "_generation_id", "_first_generation_id",
  "_sync_id", "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."tags", s."_extracted_at", s."_meta", s."_extra", 2, 2, 'job',
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM "_connector_1c168adb00d2_stage" s;

DROP TABLE "_connector_1c168adb00d2_stage";

UPDATE "analytics"."_connector_state"
SET live_state = $1
WHERE table_name = $2 AND NOT EXISTS (SELECT 1 FROM "analytics"."orders"); -- ["null","orders"]

COMMIT;

-- ==== Drop a temp table ====

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

DROP TABLE IF EXISTS "analytics"."orders_temp";

COMMIT;
