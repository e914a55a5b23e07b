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
  "_meta" jsonb, "_extra" jsonb, "_record_hash" text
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
  "_meta" jsonb, "_extra" jsonb, "_record_hash" text
);

COMMIT;

-- ==== Load ====

SELECT 1
FROM pg_class
WHERE oid = to_regclass($1)
  AND relkind IN ('r', 'p')
  AND pg_has_role(relowner, 'USAGE')
  AND CASE WHEN to_regclass($2) IS NULL THEN EXISTS (SELECT FROM "analytics"."orders") END; -- ["\"analytics\".\"orders\"","\"analytics\".\"_connector_1c168adb00d2_key_cccb06a2\""]

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" bigint, "note" text, "updated" timestamp with time zone,
  "_extracted_at" timestamp with time zone,
  "_meta" jsonb, "_extra" jsonb, "_key_hash" text, "_record_hash" text, "_deleted" boolean, "_seq" bigint
);

COPY "_connector_1c168adb00d2_stage" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted", "_seq"
)
FROM STDIN (FORMAT csv, QUOTE E'''', ENCODING 'UTF8');

ANALYZE "_connector_1c168adb00d2_stage";

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_repeats" AS
SELECT _seq, _work_era, ROW_NUMBER() OVER (PARTITION BY "_record_hash" ORDER BY _seq) AS _work_rank
FROM (
  SELECT e.*, 0 AS _work_era
  FROM (
    SELECT *
    FROM (
      SELECT "_record_hash", _extracted_at, _deleted, _seq, COUNT(*) OVER (PARTITION BY "_record_hash") AS _work_count
      FROM "_connector_1c168adb00d2_stage" x
    ) counted
    WHERE _work_count > 1
  ) e
) x;

ANALYZE "_connector_1c168adb00d2_stage_repeats";

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_matches" AS
SELECT s._seq, s._extracted_at, s."_record_hash", t."_first_generation_id", t."_first_loaded_at",
  CASE
    WHEN COALESCE(
      t._extracted_at > s._extracted_at
      AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
      FALSE
    )
      THEN CASE WHEN FALSE THEN 'lost' ELSE 'stale' END
    WHEN s._deleted IS NOT NULL THEN 'deleted'
    WHEN (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      THEN 'same'
    ELSE 'changed'
  END AS _work_fate
FROM (
  SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_deleted", "_seq",
    _record_hash || '-' || CAST(_work_rank AS VARCHAR) AS _record_hash
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM "_connector_1c168adb00d2_stage" x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
) s
JOIN "analytics"."orders" t
ON (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[s."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM s."_record_hash" THEN TRUE ELSE FALSE END;

ANALYZE "_connector_1c168adb00d2_stage_matches";

UPDATE "analytics"."orders" t
SET _generation_id = 2, _extracted_at = CASE WHEN m._work_fate = 'same' THEN m._extracted_at ELSE t._extracted_at END
FROM "_connector_1c168adb00d2_stage_matches" m
WHERE (m._work_fate IN ('same', 'lost', 'stale') AND COALESCE(t."_generation_id", -1) < 2)
  AND (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[m."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM m."_record_hash" THEN TRUE ELSE FALSE END;

DELETE FROM "analytics"."orders" t
USING "_connector_1c168adb00d2_stage_matches" m
WHERE m._work_fate = 'deleted'
  AND (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[m."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM m."_record_hash" THEN TRUE ELSE FALSE END;

UPDATE "analytics"."orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_extracted_at" = s."_extracted_at",
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash", "_generation_id" = 2,
  "_sync_id" = 'job',
  "_loaded_at" = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM "_connector_1c168adb00d2_stage_matches" m
JOIN (
  SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_deleted", "_seq",
    _record_hash || '-' || CAST(_work_rank AS VARCHAR) AS _record_hash
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM "_connector_1c168adb00d2_stage" x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
) s
ON s._seq = m._seq
WHERE m._work_fate = 'changed'
  AND (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[m."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM m."_record_hash" THEN TRUE ELSE FALSE END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_record_hash", "_generation_id",
  "_first_generation_id", "_sync_id", "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."_extracted_at", s."_meta", s."_extra", s."_record_hash", 2, 2, 'job',
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM (
  SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_deleted", "_seq",
    _record_hash || '-' || CAST(_work_rank AS VARCHAR) AS _record_hash
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM "_connector_1c168adb00d2_stage" x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
) s
LEFT JOIN "_connector_1c168adb00d2_stage_matches" m
ON m._seq = s._seq
WHERE m._seq IS NULL AND s._deleted IS NULL;

DROP TABLE "_connector_1c168adb00d2_stage_repeats";

DROP TABLE "_connector_1c168adb00d2_stage_matches";

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Swap: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "analytics"."orders" t WHERE TRUE),
  (SELECT COUNT(*) FROM "analytics"."orders_temp"),
  (
    SELECT COUNT(*)
    FROM "analytics"."orders" t
    LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
    ON (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[o."_record_hash"], 0))
      AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM o."_record_hash" THEN TRUE ELSE FALSE END
    WHERE o._work_matched IS NULL AND TRUE
  );

-- ==== Swap ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_shared" AS
SELECT "_record_hash"
FROM (
  SELECT "_record_hash", 1 AS _work_side FROM "analytics"."orders" t WHERE TRUE
  UNION ALL SELECT "_record_hash", 2 FROM "analytics"."orders_temp"
) sides
GROUP BY "_record_hash"
HAVING COUNT(*) = 2 AND MIN(_work_side) < MAX(_work_side);

ANALYZE "_connector_1c168adb00d2_stage_shared";

DELETE FROM "analytics"."orders" t
WHERE TRUE
  AND NOT EXISTS (
    SELECT 1
    FROM "_connector_1c168adb00d2_stage_shared" k
    WHERE (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[k."_record_hash"], 0))
      AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM k."_record_hash" THEN TRUE ELSE FALSE END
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
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE TRUE
  AND (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[s."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM s."_record_hash" THEN TRUE ELSE FALSE END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE NOT EXISTS (
  SELECT 1
  FROM "_connector_1c168adb00d2_stage_shared" k
  WHERE (hash_array_extended(ARRAY[s."_record_hash"], 0)) = (hash_array_extended(ARRAY[k."_record_hash"], 0))
    AND CASE WHEN s."_record_hash" IS NOT DISTINCT FROM k."_record_hash" THEN TRUE ELSE FALSE END
);

DROP TABLE "_connector_1c168adb00d2_stage_shared";

-- ==== Swap after a change of key ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_shared" AS
SELECT "_record_hash"
FROM (
  SELECT "_record_hash", 1 AS _work_side FROM "analytics"."orders" t WHERE TRUE
  UNION ALL SELECT "_record_hash", 2 FROM "analytics"."orders_temp"
) sides
GROUP BY "_record_hash"
HAVING COUNT(*) = 2 AND MIN(_work_side) < MAX(_work_side);

ANALYZE "_connector_1c168adb00d2_stage_shared";

DELETE FROM "analytics"."orders" t
WHERE TRUE
  AND NOT EXISTS (
    SELECT 1
    FROM "_connector_1c168adb00d2_stage_shared" k
    WHERE (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[k."_record_hash"], 0))
      AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM k."_record_hash" THEN TRUE ELSE FALSE END
  );

UPDATE "analytics"."orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_first_generation_id" = s."_first_generation_id",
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
  "_first_loaded_at" = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE TRUE
  AND (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[s."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM s."_record_hash" THEN TRUE ELSE FALSE END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE NOT EXISTS (
  SELECT 1
  FROM "_connector_1c168adb00d2_stage_shared" k
  WHERE (hash_array_extended(ARRAY[s."_record_hash"], 0)) = (hash_array_extended(ARRAY[k."_record_hash"], 0))
    AND CASE WHEN s."_record_hash" IS NOT DISTINCT FROM k."_record_hash" THEN TRUE ELSE FALSE END
);

DROP TABLE "_connector_1c168adb00d2_stage_shared";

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
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE TRUE
  AND (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."note"], 1)
  ) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."note"], 1))
  AND CASE WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."note" IS NOT DISTINCT FROM s."note" THEN TRUE ELSE FALSE END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_record_hash"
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
  SELECT COUNT(*)
  FROM "analytics"."orders" t
  WHERE (
    t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
    AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
  )
),
  (SELECT COUNT(*) FROM "analytics"."orders_temp"),
  (
    SELECT COUNT(*)
    FROM "analytics"."orders" t
    LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
    ON (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[o."_record_hash"], 0))
      AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM o."_record_hash" THEN TRUE ELSE FALSE END
    WHERE o._work_matched IS NULL
      AND (
        t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
        AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
      )
      AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), TRUE)
  );

-- ==== Replace a range ====

SELECT 1
FROM pg_class
WHERE oid = to_regclass($1)
  AND relkind IN ('r', 'p')
  AND pg_has_role(relowner, 'USAGE')
  AND CASE WHEN to_regclass($2) IS NULL THEN EXISTS (SELECT FROM "analytics"."orders") END; -- ["\"analytics\".\"orders\"","\"analytics\".\"_connector_1c168adb00d2_key_cccb06a2\""]

DELETE FROM "analytics"."orders" t
USING (
  SELECT DISTINCT t."_record_hash"
  FROM "analytics"."orders" t
  LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
  ON (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[o."_record_hash"], 0))
    AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM o."_record_hash" THEN TRUE ELSE FALSE END
  WHERE o._work_matched IS NULL
    AND (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
    )
    AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), TRUE)
) v
WHERE (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[v."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM v."_record_hash" THEN TRUE ELSE FALSE END
  AND (
    t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
    AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
  )
  AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), TRUE);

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
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[s."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM s."_record_hash" THEN TRUE ELSE FALSE END
  AND NOT COALESCE(
    t._extracted_at > s._extracted_at
    AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
    FALSE
  )
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_record_hash"
FROM "analytics"."orders_temp" s
LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "analytics"."orders") o
ON (hash_array_extended(ARRAY[s."_record_hash"], 0)) = (hash_array_extended(ARRAY[o."_record_hash"], 0))
  AND CASE WHEN s."_record_hash" IS NOT DISTINCT FROM o."_record_hash" THEN TRUE ELSE FALSE END
WHERE o._work_matched IS NULL;

-- ==== Add a temp table's rows ====

SELECT 1
FROM pg_class
WHERE oid = to_regclass($1)
  AND relkind IN ('r', 'p')
  AND pg_has_role(relowner, 'USAGE')
  AND CASE WHEN to_regclass($2) IS NULL THEN EXISTS (SELECT FROM "analytics"."orders") END; -- ["\"analytics\".\"orders\"","\"analytics\".\"_connector_1c168adb00d2_key_cccb06a2\""]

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
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "analytics"."orders_temp" s
WHERE (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[s."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM s."_record_hash" THEN TRUE ELSE FALSE END
  AND NOT COALESCE(
    t._extracted_at > s._extracted_at
    AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
    FALSE
  )
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_record_hash"
FROM "analytics"."orders_temp" s
LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "analytics"."orders") o
ON (hash_array_extended(ARRAY[s."_record_hash"], 0)) = (hash_array_extended(ARRAY[o."_record_hash"], 0))
  AND CASE WHEN s."_record_hash" IS NOT DISTINCT FROM o."_record_hash" THEN TRUE ELSE FALSE END
WHERE o._work_matched IS NULL;

UPDATE "analytics"."orders" t
SET _generation_id = s._generation_id
FROM "analytics"."orders_temp" s
WHERE (hash_array_extended(ARRAY[t."_record_hash"], 0)) = (hash_array_extended(ARRAY[s."_record_hash"], 0))
  AND CASE WHEN t."_record_hash" IS NOT DISTINCT FROM s."_record_hash" THEN TRUE ELSE FALSE END
  AND COALESCE(t._generation_id < s._generation_id, TRUE);

-- ==== Drop old generations: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "analytics"."orders" t WHERE TRUE),
  (SELECT COUNT(*) FROM "analytics"."orders" t WHERE NOT COALESCE("_generation_id", -1) < 2),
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

SELECT *
FROM (
  SELECT _work_kind,
    COUNT(*) OVER (PARTITION BY _work_kind) AS _work_count,
    ROW_NUMBER() OVER (PARTITION BY _work_kind ORDER BY "_record_hash") AS _work_rank,
    "_record_hash"
  FROM (
    SELECT "_record_hash",
      CASE
        WHEN _work_last >= 2 THEN 'found'
        WHEN _work_cursor < (SELECT MIN("updated") FROM "analytics"."orders" WHERE _generation_id >= 2) THEN 'forgotten'
        ELSE 'missing'
      END AS _work_kind
    FROM (
      SELECT "_record_hash",
        MAX(COALESCE(_generation_id, -1)) AS _work_last,
        MIN(COALESCE(_first_generation_id, -1)) AS _work_first,
        MIN(_first_loaded_at) AS _first_loaded_at,
        MAX("updated") AS _work_cursor
      FROM "analytics"."orders"
      GROUP BY "_record_hash"
    ) k
    WHERE _work_last < 2
      OR (_work_first = 2 AND _first_loaded_at <= CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone))
  ) d
) n
WHERE _work_rank <= 10
ORDER BY _work_rank;

SELECT MIN("updated"), MAX("updated") FROM "analytics"."orders" WHERE _generation_id >= 2;

-- ==== Rename the table ====

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

DROP INDEX IF EXISTS "analytics"."_connector_1c168adb00d2_key_cccb06a2";

ALTER TABLE "analytics"."orders" RENAME TO "sales";

COMMIT;
