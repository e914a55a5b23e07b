-- ==== Create the table and a refresh's temp table ====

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

CREATE TABLE IF NOT EXISTS "analytics"."orders_temp" (
  "id" bigint, "note" text, "updated" timestamp with time zone, "_generation_id" bigint,
  "_first_generation_id" bigint, "_sync_id" text,
  "_extracted_at" timestamp with time zone,
  "_loaded_at" timestamp with time zone,
  "_first_loaded_at" timestamp with time zone,
  "_meta" jsonb, "_extra" jsonb
);

COMMIT;

-- ==== Load ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" bigint, "note" text, "updated" timestamp with time zone,
  "_extracted_at" timestamp with time zone,
  "_meta" jsonb, "_extra" jsonb, "_key_hash" text, "_record_hash" text, "_deleted" boolean, "_seq" bigint
);

COPY "_connector_1c168adb00d2_stage" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted", "_seq"
)
FROM STDIN (FORMAT csv, QUOTE E'''', ENCODING 'UTF8');

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_generation_id", "_first_generation_id", "_sync_id",
  "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."_extracted_at", s."_meta", s."_extra", 2, 2, 'job',
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM "_connector_1c168adb00d2_stage" s;

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Swap: the shrink guard's measure ====

SELECT (
  SELECT COALESCE(MAX(n), 0)
  FROM (SELECT COUNT(*) AS n FROM "analytics"."orders" t WHERE TRUE GROUP BY _generation_id) g
),
  (SELECT COUNT(*) FROM "analytics"."orders_temp"),
  (SELECT COUNT(*) FROM "analytics"."orders" t WHERE TRUE);

-- ==== Swap ====

DELETE FROM "analytics"."orders";

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra"
FROM "analytics"."orders_temp" s;

-- ==== Swap after a change of key ====

DELETE FROM "analytics"."orders";

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra"
FROM "analytics"."orders_temp" s;

-- ==== Swap a table that foreign keys refer to ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_shared" AS
SELECT "id", "note"
FROM (
  SELECT "id", "note", 1 AS _work_side FROM "analytics"."orders" t WHERE TRUE
  UNION ALL SELECT "id", "note", 2 FROM "analytics"."orders_temp"
) sides
GROUP BY "id", "note"
HAVING COUNT(*) = 2 AND MIN(_work_side) < MAX(_work_side);

ANALYZE "_connector_1c168adb00d2_stage_shared";

DO E'DECLARE foreign_key record; stays boolean;
    BEGIN
      FOR foreign_key IN
        SELECT string_agg(attname, '', '') AS names, string_agg(format(''t.%1$I = s.%1$I'', attname), '' AND '') AS same
        FROM pg_constraint c JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)
        WHERE contype = ''f'' AND confrelid = E''"analytics"."orders"''::regclass
        GROUP BY c.oid HAVING bool_and(attname IN (E''id'', E''note''))
      LOOP
        EXECUTE E''SELECT EXISTS (SELECT FROM "analytics"."orders" t, "analytics"."orders_temp" s WHERE TRUE AND NOT EXISTS (SELECT 1 FROM "_connector_1c168adb00d2_stage_shared" k WHERE (hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."note"], 1)) = (hash_array_extended(ARRAY[k."id"], 0) # hash_array_extended(ARRAY[k."note"], 1)) AND CASE WHEN t."id" IS NOT DISTINCT FROM k."id" AND t."note" IS NOT DISTINCT FROM k."note" THEN TRUE ELSE FALSE END) AND '' || foreign_key.same || '')'' INTO stays;
        IF stays THEN
          RAISE EXCEPTION E''a row of % has changed in one column that a foreign key refers to, but not in %, which another refers to. With no key it would be deleted, and the rows that refer to it with it. Nothing was changed. Give the stream a key with deduplication.unique_columns'', E''"analytics"."orders"'', foreign_key.names USING ERRCODE = ''CN001'';
        END IF;
      END LOOP;
    END';

DELETE FROM "analytics"."orders" t
WHERE TRUE
  AND NOT EXISTS (
    SELECT 1
    FROM "_connector_1c168adb00d2_stage_shared" k
    WHERE (
      hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."note"], 1)
    ) = (hash_array_extended(ARRAY[k."id"], 0) # hash_array_extended(ARRAY[k."note"], 1))
      AND CASE
        WHEN t."id" IS NOT DISTINCT FROM k."id" AND t."note" IS NOT DISTINCT FROM k."note" THEN TRUE ELSE FALSE
      END
  );

UPDATE "analytics"."orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_sync_id" = s."_sync_id", "_extracted_at" = s."_extracted_at",
  "_loaded_at" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra"
FROM "analytics"."orders_temp" s
WHERE TRUE
  AND (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."note"], 1)
  ) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."note"], 1))
  AND CASE WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."note" IS NOT DISTINCT FROM s."note" THEN TRUE ELSE FALSE END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra"
FROM "analytics"."orders_temp" s
WHERE NOT EXISTS (
  SELECT 1
  FROM "_connector_1c168adb00d2_stage_shared" k
  WHERE (
    hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."note"], 1)
  ) = (hash_array_extended(ARRAY[k."id"], 0) # hash_array_extended(ARRAY[k."note"], 1))
    AND CASE WHEN s."id" IS NOT DISTINCT FROM k."id" AND s."note" IS NOT DISTINCT FROM k."note" THEN TRUE ELSE FALSE END
);

DROP TABLE "_connector_1c168adb00d2_stage_shared";

-- ==== Replace a range: the shrink guard's measure ====

SELECT (
  SELECT COALESCE(MAX(n), 0)
  FROM (
    SELECT COUNT(*) AS n
    FROM "analytics"."orders" t
    WHERE (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
    )
      AND t._generation_id = 2
    GROUP BY _generation_id
  ) g
),
  (SELECT COUNT(*) FROM "analytics"."orders_temp"),
  (
    SELECT COUNT(*)
    FROM "analytics"."orders" t
    WHERE (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
    )
      AND t._generation_id = 2
  );

-- ==== Replace a range ====

DELETE FROM "analytics"."orders" t
WHERE (
  t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
  AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
)
  AND t._generation_id = 2;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra"
FROM "analytics"."orders_temp" s;

-- ==== Add a temp table's rows ====

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra"
FROM "analytics"."orders_temp" s;

-- ==== Drop old generations: the shrink guard's measure ====

SELECT (
  SELECT COALESCE(MAX(n), 0)
  FROM (
    SELECT COUNT(*) AS n FROM "analytics"."orders" t WHERE COALESCE("_generation_id", -1) < 2 GROUP BY _generation_id
  ) g
),
  (
    SELECT COALESCE(MAX(n), 0)
    FROM (
      SELECT COUNT(*) AS n
      FROM "analytics"."orders" t
      WHERE NOT COALESCE("_generation_id", -1) < 2
      GROUP BY _generation_id
    ) g
  ),
  (SELECT COUNT(*) FROM "analytics"."orders" t WHERE COALESCE("_generation_id", -1) < 2);

-- ==== Drop old generations ====

DELETE FROM "analytics"."orders" WHERE COALESCE("_generation_id", -1) < 2;

-- ==== Clear: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "analytics"."orders");

-- ==== Clear ====

DELETE FROM "analytics"."orders";

-- ==== Correct times that a wrong clock wrote ====

UPDATE "analytics"."orders"
SET _extracted_at = CASE
  WHEN _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
    THEN CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
  ELSE _extracted_at
END,
  _loaded_at = CASE
    WHEN _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
      THEN CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
    ELSE _loaded_at
  END,
  _first_loaded_at = CASE
    WHEN _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
      THEN CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
    ELSE _first_loaded_at
  END
WHERE _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
  OR _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
  OR _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone);

-- ==== Describe the generations ====

SELECT _generation_id, COUNT(*), MIN("updated"), MAX("updated"), SUM("id")
FROM "analytics"."orders"
GROUP BY _generation_id
ORDER BY _generation_id NULLS FIRST;

-- ==== Rename the table ====

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

ALTER TABLE "analytics"."orders" RENAME TO "sales";

COMMIT;
