-- ==== Compare a held refresh by key ====

SELECT COUNT(CASE WHEN TRUE THEN 1 END)
FROM (SELECT * FROM "analytics"."orders_temp") s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders" t WHERE TRUE) o
ON (
  hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1)
) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
  AND CASE
    WHEN s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE o._work_matched IS NULL;

SELECT COUNT(
  CASE
    WHEN NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE) THEN 1
  END
),
  COUNT(
    CASE WHEN COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE) THEN 1 END
  )
FROM "analytics"."orders" t
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
ON (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE o._work_matched IS NULL AND TRUE;

SELECT COUNT(
  CASE
    WHEN NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE) THEN 1
  END
),
  COUNT(
    CASE WHEN COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE) THEN 1 END
  ),
  COUNT(
    CASE
      WHEN (CAST(t."note" AS text) COLLATE "C") IS DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE)
        THEN 1
    END
  ),
  COUNT(
    CASE
      WHEN t."updated" IS DISTINCT FROM s."updated"
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE)
        THEN 1
    END
  ),
  COUNT(
    CASE
      WHEN t._meta IS DISTINCT FROM s._meta
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE)
        THEN 1
    END
  ),
  COUNT(
    CASE
      WHEN t._extra IS DISTINCT FROM s._extra
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE)
        THEN 1
    END
  )
FROM (SELECT * FROM "analytics"."orders_temp") s
JOIN (SELECT * FROM "analytics"."orders" t WHERE TRUE) t
ON (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE (
  (CAST(t."note" AS text) COLLATE "C") IS DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
  OR t."updated" IS DISTINCT FROM s."updated"
  OR t._meta IS DISTINCT FROM s._meta
  OR t._extra IS DISTINCT FROM s._extra
);

-- ==== Compare it by content ====

SELECT COUNT(CASE WHEN TRUE THEN 1 END)
FROM (
  SELECT *
  FROM (
    SELECT u.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "note", "updated", "_extra" ORDER BY _work_side DESC, _extracted_at NULLS FIRST
      ) - 2 * SUM(_work_side) OVER (PARTITION BY "id", "note", "updated", "_extra") AS _work_rank
    FROM (
      SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 0 AS _work_side
      FROM (SELECT * FROM "analytics"."orders_temp") t
      UNION ALL
      SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 1
      FROM "analytics"."orders" t
      WHERE TRUE
    ) u
  ) counted
  WHERE _work_side = 0 AND _work_rank > 0
) s;

SELECT COUNT(
  CASE
    WHEN NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE) THEN 1
  END
),
  COUNT(
    CASE WHEN COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), FALSE) THEN 1 END
  )
FROM (
  SELECT *
  FROM (
    SELECT u.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "note", "updated", "_extra" ORDER BY _work_side DESC, _extracted_at NULLS FIRST
      ) - 2 * SUM(_work_side) OVER (PARTITION BY "id", "note", "updated", "_extra") AS _work_rank
    FROM (
      SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 0 AS _work_side
      FROM "analytics"."orders" t
      WHERE TRUE
      UNION ALL
      SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 1
      FROM (SELECT * FROM "analytics"."orders_temp") t
    ) u
  ) counted
  WHERE _work_side = 0 AND _work_rank > 0
) t
WHERE TRUE;

-- ==== Create a waiting table ====

BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext(E'connector analytics'));
SET LOCAL lock_timeout = '5s';

CREATE TABLE IF NOT EXISTS "analytics"."orders_waiting" AS
SELECT "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at",
  "_loaded_at", "_first_loaded_at", "_meta", "_extra", "_key_hash", CAST(NULL AS boolean) AS "_deleted"
FROM "analytics"."orders"
WHERE FALSE;

COMMIT;

-- ==== Swap, keeping and marking the keys that vanish ====

INSERT INTO "analytics"."orders_removed" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at", s."_loaded_at", s."_first_loaded_at", s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM (
  SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
    t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", t."_key_hash", t."_deleted_at"
  FROM "analytics"."orders" t
  LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
  ON (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
    AND CASE
      WHEN t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
    END
  WHERE o._work_matched IS NULL AND TRUE AND t._deleted_at IS NULL
) s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders_removed") o
ON (
  hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1)
) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
  AND CASE
    WHEN s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE o._work_matched IS NULL;

DELETE FROM "analytics"."orders_removed" WHERE _deleted IS NOT NULL;

INSERT INTO "analytics"."orders_temp" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
  t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", t."_key_hash",
  COALESCE(t._deleted_at, CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone))
FROM "analytics"."orders" t
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
ON (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE o._work_matched IS NULL;

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_shared" AS
SELECT "id", "_key_hash"
FROM (
  SELECT "id", "_key_hash", 1 AS _work_side FROM "analytics"."orders" t WHERE TRUE
  UNION ALL SELECT "id", "_key_hash", 2 FROM "analytics"."orders_temp"
) sides
GROUP BY "id", "_key_hash"
HAVING COUNT(*) = 2 AND MIN(_work_side) < MAX(_work_side);

ANALYZE "_connector_1c168adb00d2_stage_shared";

DELETE FROM "analytics"."orders" t
WHERE TRUE
  AND NOT EXISTS (
    SELECT 1
    FROM "_connector_1c168adb00d2_stage_shared" k
    WHERE (
      hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
    ) = (hash_array_extended(ARRAY[k."id"], 0) # hash_array_extended(ARRAY[k."_key_hash"], 1))
      AND CASE
        WHEN t."id" IS NOT DISTINCT FROM k."id" AND t."_key_hash" IS NOT DISTINCT FROM k."_key_hash" THEN TRUE
        ELSE FALSE
      END
  );

UPDATE "analytics"."orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_sync_id" = s."_sync_id", "_extracted_at" = s."_extracted_at",
  "_loaded_at" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
      AND t._deleted_at IS NOT DISTINCT FROM s._deleted_at
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra", "_key_hash" = s."_key_hash", "_deleted_at" = s."_deleted_at"
FROM "analytics"."orders_temp" s
WHERE TRUE
  AND (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" THEN TRUE ELSE FALSE
  END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM "analytics"."orders_temp" s
WHERE NOT EXISTS (
  SELECT 1
  FROM "_connector_1c168adb00d2_stage_shared" k
  WHERE (
    hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[k."id"], 0) # hash_array_extended(ARRAY[k."_key_hash"], 1))
    AND CASE
      WHEN s."id" IS NOT DISTINCT FROM k."id" AND s."_key_hash" IS NOT DISTINCT FROM k."_key_hash" THEN TRUE ELSE FALSE
    END
);

DROP TABLE "_connector_1c168adb00d2_stage_shared";

-- ==== Mark a range's keys ====

SELECT 1
FROM pg_class
WHERE oid = to_regclass($1)
  AND relkind IN ('r', 'p')
  AND pg_has_role(relowner, 'USAGE')
  AND CASE WHEN to_regclass($2) IS NULL THEN EXISTS (SELECT FROM "analytics"."orders") END; -- ["\"analytics\".\"orders\"","\"analytics\".\"_connector_1c168adb00d2_key_366bdd85\""]

UPDATE "analytics"."orders" t
SET _deleted_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM (
  SELECT DISTINCT t."id", t."_key_hash"
  FROM "analytics"."orders" t
  LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders_temp") o
  ON (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
    AND CASE
      WHEN t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
    END
  WHERE o._work_matched IS NULL
    AND (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
    )
    AND t._deleted_at IS NULL
    AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), TRUE)
) v
WHERE (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[v."id"], 0) # hash_array_extended(ARRAY[v."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM v."id" AND t."_key_hash" IS NOT DISTINCT FROM v."_key_hash" THEN TRUE ELSE FALSE
  END
  AND (
    t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
    AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
  )
  AND t._deleted_at IS NULL
  AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), TRUE);

UPDATE "analytics"."orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_sync_id" = s."_sync_id", "_extracted_at" = s."_extracted_at",
  "_loaded_at" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
      AND t._deleted_at IS NOT DISTINCT FROM s._deleted_at
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra", "_key_hash" = s."_key_hash", "_deleted_at" = s."_deleted_at"
FROM "analytics"."orders_temp" s
WHERE (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" THEN TRUE ELSE FALSE
  END
  AND NOT CASE
    WHEN FALSE
      OR t._deleted_at IS NOT NULL
      OR (
        (
          t."updated" >= CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
          AND t."updated" < CAST('2026-02-01T00:00:00Z' AS timestamp with time zone)
        )
        AND t._deleted_at IS NULL
        AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone), TRUE)
      )
      THEN COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
        FALSE
      )
    WHEN CASE
      WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN t."updated"
    END <> CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated" END
      THEN CASE
        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN t."updated"
      END > CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated" END
    ELSE COALESCE(
      t._extracted_at > s._extracted_at
      AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
      FALSE
    )
  END
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
      AND t._deleted_at IS NOT DISTINCT FROM s._deleted_at
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM "analytics"."orders_temp" s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders") o
ON (
  hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1)
) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
  AND CASE
    WHEN s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE o._work_matched IS NULL;

-- ==== Mark old generations ====

UPDATE "analytics"."orders" t
SET _deleted_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
WHERE COALESCE("_generation_id", -1) < 2 AND t._deleted_at IS NULL;

-- ==== Load deletes that mark, beside a waiting table ====

SELECT 1
FROM pg_class
WHERE oid = to_regclass($1)
  AND relkind IN ('r', 'p')
  AND pg_has_role(relowner, 'USAGE')
  AND CASE WHEN to_regclass($2) IS NULL THEN EXISTS (SELECT FROM "analytics"."orders") END; -- ["\"analytics\".\"orders\"","\"analytics\".\"_connector_1c168adb00d2_key_366bdd85\""]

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
SELECT _seq, _work_era,
  ROW_NUMBER() OVER (
    PARTITION BY "id", "_key_hash"
    ORDER BY x._work_era DESC NULLS LAST,
      CASE
        WHEN x."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN x."updated"
      END DESC NULLS LAST,
      x._extracted_at DESC NULLS LAST, x._seq DESC NULLS LAST
  ) AS _work_rank
FROM (
  SELECT e.*,
    SUM(
      CASE
        WHEN (
          CASE
            WHEN e."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN e."updated"
          END IS NULL
        )
          THEN 1
        ELSE 0
      END
    ) OVER (
      PARTITION BY "id", "_key_hash" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    ) AS _work_era
  FROM (
    SELECT *
    FROM (
      SELECT "id", "_key_hash", "updated", _extracted_at, _deleted, _seq,
        COUNT(*) OVER (PARTITION BY "id", "_key_hash") AS _work_count
      FROM (
        SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash",
          "_deleted", "_seq",
          CAST(NULL AS timestamp with time zone) AS "_deleted_at"
        FROM "_connector_1c168adb00d2_stage"
      ) x
    ) counted
    WHERE _work_count > 1
  ) e
) x;

ANALYZE "_connector_1c168adb00d2_stage_repeats";

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_matches" AS
SELECT s._seq, s._extracted_at, s."id", s."_key_hash", t."_first_generation_id", t."_first_loaded_at",
  CASE
    WHEN CASE
      WHEN s._work_era > 0
        OR (
          CASE
            WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated"
          END IS NULL
        )
        OR t._deleted_at IS NOT NULL
        OR COALESCE(t."_generation_id", -1) < 2
        THEN COALESCE(
          t._extracted_at > s._extracted_at
          AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
          FALSE
        )
      WHEN CASE
        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN t."updated"
      END <> CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated" END
        THEN CASE
          WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN t."updated"
        END > CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated" END
      ELSE COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone),
        FALSE
      )
    END
      THEN CASE
        WHEN CASE
          WHEN s._work_era > 0
            OR (
              CASE
                WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated"
              END IS NULL
            )
            OR t._deleted_at IS NOT NULL
            OR COALESCE(t."_generation_id", -1) < 2
            THEN FALSE
          WHEN CASE
            WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN t."updated"
          END <> CASE
            WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated"
          END
            THEN CASE
              WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN t."updated"
            END > CASE
              WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS timestamp with time zone) THEN s."updated"
            END
          ELSE FALSE
        END
          THEN 'lost'
        ELSE 'stale'
      END
    WHEN s._deleted IS NOT NULL THEN CASE WHEN t._deleted_at IS NULL THEN 'deleted' ELSE 'stale' END
    WHEN (
      t._loaded_at IS NOT NULL
      AND (CAST(t."note" AS text) COLLATE "C") IS NOT DISTINCT FROM (CAST(s."note" AS text) COLLATE "C")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
      AND t._deleted_at IS NOT DISTINCT FROM s._deleted_at
    )
      THEN 'same'
    ELSE 'changed'
  END AS _work_fate
FROM (
  SELECT *
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM (
      SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted",
        "_seq",
        CAST(NULL AS timestamp with time zone) AS "_deleted_at"
      FROM "_connector_1c168adb00d2_stage"
    ) x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
  WHERE CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END
) s
JOIN "analytics"."orders" t
ON (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" THEN TRUE ELSE FALSE
  END;

ANALYZE "_connector_1c168adb00d2_stage_matches";

SELECT COUNT(CASE WHEN _work_fate = 'lost' THEN 1 END), COUNT(CASE WHEN _work_fate = 'deleted' THEN 1 END)
FROM "_connector_1c168adb00d2_stage_matches";

UPDATE "analytics"."orders" t
SET _generation_id = 2, _extracted_at = CASE WHEN m._work_fate = 'same' THEN m._extracted_at ELSE t._extracted_at END
FROM "_connector_1c168adb00d2_stage_matches" m
WHERE (m._work_fate IN ('same', 'lost', 'stale') AND COALESCE(t."_generation_id", -1) < 2 AND t._deleted_at IS NULL)
  AND (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[m."id"], 0) # hash_array_extended(ARRAY[m."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM m."id" AND t."_key_hash" IS NOT DISTINCT FROM m."_key_hash" THEN TRUE ELSE FALSE
  END;

UPDATE "analytics"."orders" t
SET _deleted_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  _sync_id = 'job', _extracted_at = m._extracted_at
FROM "_connector_1c168adb00d2_stage_matches" m
WHERE m._work_fate = 'deleted'
  AND (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[m."id"], 0) # hash_array_extended(ARRAY[m."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM m."id" AND t."_key_hash" IS NOT DISTINCT FROM m."_key_hash" THEN TRUE ELSE FALSE
  END;

UPDATE "analytics"."orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_extracted_at" = s."_extracted_at",
  "_meta" = s."_meta", "_extra" = s."_extra", "_key_hash" = s."_key_hash", "_deleted_at" = s."_deleted_at",
  "_generation_id" = 2, "_sync_id" = 'job',
  "_loaded_at" = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM "_connector_1c168adb00d2_stage_matches" m
JOIN (
  SELECT *
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM (
      SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted",
        "_seq",
        CAST(NULL AS timestamp with time zone) AS "_deleted_at"
      FROM "_connector_1c168adb00d2_stage"
    ) x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
  WHERE CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END
) s
ON s._seq = m._seq
WHERE m._work_fate = 'changed'
  AND (
    hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
  ) = (hash_array_extended(ARRAY[m."id"], 0) # hash_array_extended(ARRAY[m."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM m."id" AND t."_key_hash" IS NOT DISTINCT FROM m."_key_hash" THEN TRUE ELSE FALSE
  END;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_deleted_at", "_generation_id",
  "_first_generation_id", "_sync_id", "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."_extracted_at", s."_meta", s."_extra", s."_key_hash", s."_deleted_at", 2,
  2, 'job',
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM (
  SELECT *
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM (
      SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted",
        "_seq",
        CAST(NULL AS timestamp with time zone) AS "_deleted_at"
      FROM "_connector_1c168adb00d2_stage"
    ) x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
  WHERE CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END
) s
LEFT JOIN "_connector_1c168adb00d2_stage_matches" m
ON m._seq = s._seq
WHERE m._seq IS NULL AND s._deleted IS NULL;

DROP TABLE "_connector_1c168adb00d2_stage_repeats";

DROP TABLE "_connector_1c168adb00d2_stage_matches";

DELETE FROM "analytics"."orders_removed" t
USING (
  SELECT DISTINCT "id", "_key_hash"
  FROM (
    SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted",
      "_seq",
      CAST(NULL AS timestamp with time zone) AS "_deleted_at"
    FROM "_connector_1c168adb00d2_stage"
  ) x
  WHERE _deleted IS NOT NULL
) s
WHERE (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" THEN TRUE ELSE FALSE
  END;

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Restore by key ====

UPDATE "analytics"."orders" t
SET _deleted_at = NULL, _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone)
FROM (
  SELECT *
  FROM (
    SELECT w.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "_key_hash" ORDER BY "updated" DESC NULLS LAST, _extracted_at DESC NULLS LAST
      ) AS _work_rank
    FROM "analytics"."orders_removed" w
  ) ranked
  WHERE _work_rank = 1 OR ("id" IS NULL AND "_key_hash" IS NULL)
) s
WHERE (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" THEN TRUE ELSE FALSE
  END
  AND t._deleted_at IS NOT NULL;

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_first_loaded_at", s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM (
  SELECT *
  FROM (
    SELECT w.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "_key_hash" ORDER BY "updated" DESC NULLS LAST, _extracted_at DESC NULLS LAST
      ) AS _work_rank
    FROM "analytics"."orders_removed" w
  ) ranked
  WHERE _work_rank = 1 OR ("id" IS NULL AND "_key_hash" IS NULL)
) s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "analytics"."orders") o
ON (
  hash_array_extended(ARRAY[s."id"], 0) # hash_array_extended(ARRAY[s."_key_hash"], 1)
) = (hash_array_extended(ARRAY[o."id"], 0) # hash_array_extended(ARRAY[o."_key_hash"], 1))
  AND CASE
    WHEN s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash" THEN TRUE ELSE FALSE
  END
WHERE o._work_matched IS NULL;

-- ==== Restore a backfill's appended rows ====

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS timestamp with time zone),
  s."_first_loaded_at", s."_meta", s."_extra"
FROM (
  SELECT *
  FROM (
    SELECT u.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "note", "updated", "_extra", "_generation_id"
        ORDER BY _work_side DESC, _extracted_at NULLS FIRST
      ) - 2 * SUM(_work_side) OVER (PARTITION BY "id", "note", "updated", "_extra", "_generation_id") AS _work_rank
    FROM (
      SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
        t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", 0 AS _work_side
      FROM "analytics"."orders_removed" t
      UNION ALL
      SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
        t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", 1
      FROM "analytics"."orders" t
    ) u
  ) counted
  WHERE _work_side = 0 AND _work_rank > 0
) s;

-- ==== Search for a value ====

SELECT CAST("note" AS VARCHAR), COUNT(*)
FROM "analytics"."orders"
WHERE LOWER(CAST("note" AS VARCHAR)) LIKE $1 OR LOWER(CAST("note" AS VARCHAR)) LIKE $2
GROUP BY CAST("note" AS VARCHAR); -- ["%x%123%","%u00%"]

-- ==== Erase it ====

DELETE FROM "analytics"."orders" t
USING (
  SELECT "id", "_key_hash"
  FROM (
    SELECT "id", "_key_hash", "note",
      ROW_NUMBER() OVER (PARTITION BY "id", "_key_hash" ORDER BY _valid_to DESC NULLS FIRST) AS _work_rank
    FROM "analytics"."orders"
  ) v
  WHERE _work_rank = 1 AND CAST("note" AS VARCHAR) IN ($1)
) k
WHERE (
  hash_array_extended(ARRAY[t."id"], 0) # hash_array_extended(ARRAY[t."_key_hash"], 1)
) = (hash_array_extended(ARRAY[k."id"], 0) # hash_array_extended(ARRAY[k."_key_hash"], 1))
  AND CASE
    WHEN t."id" IS NOT DISTINCT FROM k."id" AND t."_key_hash" IS NOT DISTINCT FROM k."_key_hash" THEN TRUE ELSE FALSE
  END; -- ["x:123"]

DELETE FROM "analytics"."orders" WHERE CAST("note" AS VARCHAR) IN ($1); -- ["x:123"]

-- ==== Read a table for a copy ====

SELECT CASE
  WHEN _extracted_at < '0001-01-02T00:00:00Z'
    THEN REPLACE(CAST((_extracted_at + INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '+14:59'
  WHEN _extracted_at > '9999-12-31T00:00:00Z'
    THEN REPLACE(CAST((_extracted_at - INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '-14:59'
  ELSE REPLACE(CAST(_extracted_at AT TIME ZONE 'UTC' AS text), ' ', 'T') || 'Z'
END
FROM (
  SELECT _extracted_at, ROW_NUMBER() OVER (ORDER BY _extracted_at) AS _work_rank
  FROM "analytics"."orders"
  WHERE _extracted_at IS NOT NULL AND (_extracted_at IS NULL OR TRUE)
) n
WHERE _work_rank % 100000 = 0
GROUP BY _extracted_at
ORDER BY MIN(_work_rank);

SELECT CONCAT(
  COALESCE(CAST("id" AS text), ''), ',',
  COALESCE('"' || REPLACE("note", '"', '""') || '"', ''),
  ',',
  COALESCE(
    CASE
      WHEN "updated" < '0001-01-02T00:00:00Z'
        THEN REPLACE(CAST(("updated" + INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '+14:59'
      WHEN "updated" > '9999-12-31T00:00:00Z'
        THEN REPLACE(CAST(("updated" - INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '-14:59'
      ELSE REPLACE(CAST("updated" AT TIME ZONE 'UTC' AS text), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE(CAST("_generation_id" AS text), ''),
  ',',
  COALESCE(CAST("_first_generation_id" AS text), ''),
  ',',
  COALESCE('"' || REPLACE("_sync_id", '"', '""') || '"', ''),
  ',',
  COALESCE(
    CASE
      WHEN "_extracted_at" < '0001-01-02T00:00:00Z'
        THEN REPLACE(CAST(("_extracted_at" + INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '+14:59'
      WHEN "_extracted_at" > '9999-12-31T00:00:00Z'
        THEN REPLACE(CAST(("_extracted_at" - INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '-14:59'
      ELSE REPLACE(CAST("_extracted_at" AT TIME ZONE 'UTC' AS text), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE(
    CASE
      WHEN "_loaded_at" < '0001-01-02T00:00:00Z'
        THEN REPLACE(CAST(("_loaded_at" + INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '+14:59'
      WHEN "_loaded_at" > '9999-12-31T00:00:00Z'
        THEN REPLACE(CAST(("_loaded_at" - INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T') || '-14:59'
      ELSE REPLACE(CAST("_loaded_at" AT TIME ZONE 'UTC' AS text), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE(
    CASE
      WHEN "_first_loaded_at" < '0001-01-02T00:00:00Z'
        THEN REPLACE(
          CAST(("_first_loaded_at" + INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T'
        ) || '+14:59'
      WHEN "_first_loaded_at" > '9999-12-31T00:00:00Z'
        THEN REPLACE(
          CAST(("_first_loaded_at" - INTERVAL '899 minutes') AT TIME ZONE 'UTC' AS text), ' ', 'T'
        ) || '-14:59'
      ELSE REPLACE(CAST("_first_loaded_at" AT TIME ZONE 'UTC' AS text), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE('"' || REPLACE(CAST("_meta" AS text), '"', '""') || '"', ''),
  ',',
  COALESCE('"' || REPLACE(CAST("_extra" AS text), '"', '""') || '"', '')
)
FROM "analytics"."orders"
WHERE _extracted_at > CAST('2026-01-01T00:00:00Z' AS timestamp with time zone)
  AND _extracted_at <= CAST('2026-02-01T00:00:00Z' AS timestamp with time zone);

-- ==== Load a part of it ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" bigint, "note" text, "updated" timestamp with time zone, "_generation_id" bigint,
  "_first_generation_id" bigint, "_sync_id" text,
  "_extracted_at" timestamp with time zone,
  "_loaded_at" timestamp with time zone,
  "_first_loaded_at" timestamp with time zone,
  "_meta" jsonb, "_extra" jsonb
);

COPY "_connector_1c168adb00d2_stage" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
FROM STDIN (FORMAT csv, QUOTE E'''', ENCODING 'UTF8');

INSERT INTO "analytics"."orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at", s."_loaded_at", s."_first_loaded_at", s."_meta", s."_extra"
FROM "_connector_1c168adb00d2_stage" s;

DROP TABLE "_connector_1c168adb00d2_stage";
