-- ==== Inspect, and again on finding that the tables are missing ====

SELECT 'column', CAST(table_name AS VARCHAR), CAST(column_name AS VARCHAR), CAST(data_type AS VARCHAR),
  CAST(numeric_precision AS VARCHAR), CAST(numeric_scale AS VARCHAR), CAST(is_required AS VARCHAR),
  CAST(is_referenced AS VARCHAR)
FROM (
  SELECT *, NOT is_nullable AND column_default IS NULL AS is_required, FALSE AS is_referenced
  FROM duckdb_columns()
  WHERE database_name = current_database() AND schema_name = 'main' AND NOT internal
) c
WHERE LOWER(table_name) IN ($1) OR LOWER(table_name) LIKE '_connector_%'
UNION ALL
SELECT 'state', CAST(table_name AS VARCHAR), CAST(version AS VARCHAR), CAST(live_token AS VARCHAR),
  CAST(refresh_token AS VARCHAR), CAST(table_state AS VARCHAR), CAST(live_state AS VARCHAR),
  CAST(refresh_state AS VARCHAR)
FROM "_connector_state"
WHERE table_name IN ($2)
UNION ALL
SELECT 'facts',
  CAST(CASE WHEN EXISTS (SELECT 1 FROM "orders") THEN 'y' ELSE 'n' END AS VARCHAR),
  CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR),
  CAST(NULL AS VARCHAR); -- ["orders","orders"]

SELECT 'column', CAST(table_name AS VARCHAR), CAST(column_name AS VARCHAR), CAST(data_type AS VARCHAR),
  CAST(numeric_precision AS VARCHAR), CAST(numeric_scale AS VARCHAR), CAST(is_required AS VARCHAR),
  CAST(is_referenced AS VARCHAR)
FROM (
  SELECT *, NOT is_nullable AND column_default IS NULL AS is_required, FALSE AS is_referenced
  FROM duckdb_columns()
  WHERE database_name = current_database() AND schema_name = 'main' AND NOT internal
) c
WHERE LOWER(table_name) IN ($1) OR LOWER(table_name) LIKE '_connector_%'
UNION ALL
SELECT 'facts', CAST('n' AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR),
  CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR), CAST(NULL AS VARCHAR); -- ["orders"]

-- ==== The first commit ====

CREATE TABLE IF NOT EXISTS "_connector_state" (
  table_name VARCHAR PRIMARY KEY, version VARCHAR NOT NULL, live_token VARCHAR NOT NULL,
  refresh_token VARCHAR NOT NULL, table_state VARCHAR NOT NULL, live_state VARCHAR NOT NULL,
  refresh_state VARCHAR NOT NULL
);

INSERT INTO "_connector_state" (table_name, live_token, live_state) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING; -- ["orders","new","{}"]

-- ==== Create a table, and add a JSON column ====

CREATE TABLE IF NOT EXISTS "orders" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON
);

ALTER TABLE "orders" ADD COLUMN IF NOT EXISTS "tags" JSON;

-- ==== What surrounds the steps of a later commit ====

BEGIN TRANSACTION;

UPDATE "_connector_state"
SET live_token = $1, live_state = $2
WHERE table_name = $3 AND live_token = $4 AND EXISTS (SELECT 1 FROM "orders"); -- ["new","{}","orders","old"]

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "tags" JSON,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON, "_key_hash" VARCHAR, "_record_hash" VARCHAR, "_deleted" BOOLEAN, "_seq" BIGINT
);

COPY "_connector_1c168adb00d2_stage"
FROM '/spool/orders/rows.csv' (
  FORMAT csv, HEADER false, AUTO_DETECT false, DELIM ',', QUOTE '''', ESCAPE '''', NEW_LINE '\n',
    ALLOW_QUOTED_NULLS false, PARALLEL false, MAX_LINE_SIZE 4194304, BUFFER_SIZE 4194304
);

INSERT INTO "orders" (
  "id", "note", "updated", "tags", "_extracted_at", "_meta", "_extra", "_generation_id", "_first_generation_id",
  "_sync_id", "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."tags", s."_extracted_at", s."_meta", s."_extra", 2, 2, 'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
FROM "_connector_1c168adb00d2_stage" s;

DROP TABLE "_connector_1c168adb00d2_stage";

UPDATE "_connector_state" SET live_state = $1 WHERE table_name = $2 AND NOT EXISTS (SELECT 1 FROM "orders"); -- ["null","orders"]

COMMIT;

-- ==== Drop a temp table ====

DROP TABLE IF EXISTS "orders_temp";
