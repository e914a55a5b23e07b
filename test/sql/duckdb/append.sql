-- ==== Create the table and a refresh's temp table ====

CREATE TABLE IF NOT EXISTS "orders" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON
);

CREATE TABLE IF NOT EXISTS "orders_temp" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON
);

-- ==== Load ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON, "_key_hash" VARCHAR, "_record_hash" VARCHAR, "_deleted" BOOLEAN, "_seq" BIGINT
);

COPY "_connector_1c168adb00d2_stage"
FROM '/spool/orders/rows.csv' (
  FORMAT csv, HEADER false, AUTO_DETECT false, DELIM ',', QUOTE '''', ESCAPE '''', NEW_LINE '\n',
    ALLOW_QUOTED_NULLS false, PARALLEL false, MAX_LINE_SIZE 4194304, BUFFER_SIZE 4194304
);

INSERT INTO "orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_generation_id", "_first_generation_id", "_sync_id",
  "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."_extracted_at", s."_meta", s."_extra", 2, 2, 'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
FROM "_connector_1c168adb00d2_stage" s;

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Swap: the shrink guard's measure ====

SELECT (SELECT COALESCE(MAX(n), 0) FROM (SELECT COUNT(*) AS n FROM "orders" t WHERE TRUE GROUP BY _generation_id) g),
  (SELECT COUNT(*) FROM "orders_temp"),
  (SELECT COUNT(*) FROM "orders" t WHERE TRUE);

-- ==== Swap ====

DELETE FROM "orders";

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra"
FROM "orders_temp" s;

-- ==== Swap after a change of key ====

DELETE FROM "orders";

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra"
FROM "orders_temp" s;

-- ==== Replace a range: the shrink guard's measure ====

SELECT (
  SELECT COALESCE(MAX(n), 0)
  FROM (
    SELECT COUNT(*) AS n
    FROM "orders" t
    WHERE (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    )
      AND t._generation_id = 2
    GROUP BY _generation_id
  ) g
),
  (SELECT COUNT(*) FROM "orders_temp"),
  (
    SELECT COUNT(*)
    FROM "orders" t
    WHERE (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    )
      AND t._generation_id = 2
  );

-- ==== Replace a range ====

DELETE FROM "orders" t
WHERE (
  t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
  AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
)
  AND t._generation_id = 2;

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra"
FROM "orders_temp" s;

-- ==== Add a temp table's rows ====

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra"
FROM "orders_temp" s;

-- ==== Drop old generations: the shrink guard's measure ====

SELECT (
  SELECT COALESCE(MAX(n), 0)
  FROM (SELECT COUNT(*) AS n FROM "orders" t WHERE COALESCE("_generation_id", -1) < 2 GROUP BY _generation_id) g
),
  (
    SELECT COALESCE(MAX(n), 0)
    FROM (SELECT COUNT(*) AS n FROM "orders" t WHERE NOT COALESCE("_generation_id", -1) < 2 GROUP BY _generation_id) g
  ),
  (SELECT COUNT(*) FROM "orders" t WHERE COALESCE("_generation_id", -1) < 2);

-- ==== Drop old generations ====

DELETE FROM "orders" WHERE COALESCE("_generation_id", -1) < 2;

-- ==== Clear: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "orders");

-- ==== Clear ====

DELETE FROM "orders";

-- ==== Correct times that a wrong clock wrote ====

UPDATE "orders"
SET _extracted_at = CASE
  WHEN _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
    THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  ELSE _extracted_at
END,
  _loaded_at = CASE
    WHEN _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
    ELSE _loaded_at
  END,
  _first_loaded_at = CASE
    WHEN _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
    ELSE _first_loaded_at
  END
WHERE _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  OR _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  OR _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE);

-- ==== Describe the generations ====

SELECT _generation_id, COUNT(*), MIN("updated"), MAX("updated"), SUM("id")
FROM "orders"
GROUP BY _generation_id
ORDER BY _generation_id NULLS FIRST;

-- ==== Rename the table ====

ALTER TABLE "orders" RENAME TO "sales";
