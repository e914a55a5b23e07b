-- ==== Compare a held refresh by key ====

SELECT COUNT(CASE WHEN TRUE THEN 1 END)
FROM (SELECT * FROM "orders_temp") s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders" t WHERE TRUE) o
ON s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL;

SELECT COUNT(
  CASE
    WHEN NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE) THEN 1
  END
),
  COUNT(
    CASE WHEN COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE) THEN 1 END
  )
FROM "orders" t
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders_temp") o
ON t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL AND TRUE;

SELECT COUNT(
  CASE
    WHEN NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE) THEN 1
  END
),
  COUNT(
    CASE WHEN COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE) THEN 1 END
  ),
  COUNT(
    CASE
      WHEN encode(t."note") IS DISTINCT FROM encode(s."note")
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE)
        THEN 1
    END
  ),
  COUNT(
    CASE
      WHEN t."updated" IS DISTINCT FROM s."updated"
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE)
        THEN 1
    END
  ),
  COUNT(
    CASE
      WHEN t._meta IS DISTINCT FROM s._meta
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE)
        THEN 1
    END
  ),
  COUNT(
    CASE
      WHEN t._extra IS DISTINCT FROM s._extra
        AND NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE)
        THEN 1
    END
  )
FROM (SELECT * FROM "orders_temp") s
JOIN (SELECT * FROM "orders" t WHERE TRUE) t
ON t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
WHERE (
  encode(t."note") IS DISTINCT FROM encode(s."note")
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
      FROM (SELECT * FROM "orders_temp") t
      UNION ALL SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 1 FROM "orders" t WHERE TRUE
    ) u
  ) counted
  WHERE _work_side = 0 AND _work_rank > 0
) s;

SELECT COUNT(
  CASE
    WHEN NOT COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE) THEN 1
  END
),
  COUNT(
    CASE WHEN COALESCE(t._extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), FALSE) THEN 1 END
  )
FROM (
  SELECT *
  FROM (
    SELECT u.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "note", "updated", "_extra" ORDER BY _work_side DESC, _extracted_at NULLS FIRST
      ) - 2 * SUM(_work_side) OVER (PARTITION BY "id", "note", "updated", "_extra") AS _work_rank
    FROM (
      SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 0 AS _work_side FROM "orders" t WHERE TRUE
      UNION ALL
      SELECT t."id", t."note", t."updated", t."_extra", t."_extracted_at", 1
      FROM (SELECT * FROM "orders_temp") t
    ) u
  ) counted
  WHERE _work_side = 0 AND _work_rank > 0
) t
WHERE TRUE;

-- ==== Create a waiting table ====

CREATE TABLE IF NOT EXISTS "orders_waiting" AS
SELECT "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at",
  "_loaded_at", "_first_loaded_at", "_meta", "_extra", "_key_hash", CAST(NULL AS BOOLEAN) AS "_deleted"
FROM "orders"
WHERE FALSE;

-- ==== Swap, keeping and marking the keys that vanish ====

INSERT INTO "orders_removed" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at", s."_loaded_at", s."_first_loaded_at", s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM (
  SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
    t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", t."_key_hash", t."_deleted_at"
  FROM "orders" t
  LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders_temp") o
  ON t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
  WHERE o._work_matched IS NULL AND TRUE AND t._deleted_at IS NULL
) s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders_removed") o
ON s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL;

DELETE FROM "orders_removed" WHERE _deleted IS NOT NULL;

INSERT INTO "orders_temp" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
  t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", t."_key_hash",
  COALESCE(t._deleted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE))
FROM "orders" t
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders_temp") o
ON t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL;

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_origins" AS
SELECT *
FROM (
  SELECT "id", "_key_hash", "_first_generation_id", "_first_loaded_at", "_loaded_at",
    HASH(encode(t."note"), t."updated", t._meta, t._extra, t._deleted_at) AS _work_digest,
    ROW_NUMBER() OVER (PARTITION BY "id", "_key_hash" ORDER BY _first_loaded_at) AS _work_rank
  FROM "orders" t
) ranked
WHERE _work_rank = 1;

DELETE FROM "orders";

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id",
  CASE WHEN t._work_rank IS NOT NULL THEN t."_first_generation_id" ELSE s."_first_generation_id" END,
  s."_sync_id", s."_extracted_at",
  COALESCE(
    CASE
      WHEN t._work_digest = HASH(encode(s."note"), s."updated", s._meta, s._extra, s._deleted_at) THEN t._loaded_at
    END,
      CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  ),
  CASE
    WHEN t._work_rank IS NOT NULL THEN t."_first_loaded_at"
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM "orders_temp" s
LEFT JOIN "_connector_1c168adb00d2_stage_origins" t
ON t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash";

DROP TABLE "_connector_1c168adb00d2_stage_origins";

-- ==== Mark a range's keys ====

UPDATE "orders" t
SET _deleted_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
FROM (
  SELECT DISTINCT t."id", t."_key_hash"
  FROM "orders" t
  LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders_temp") o
  ON t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
  WHERE o._work_matched IS NULL
    AND (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    )
    AND t._deleted_at IS NULL
    AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), TRUE)
) v
WHERE t."id" IS NOT DISTINCT FROM v."id"
  AND t."_key_hash" IS NOT DISTINCT FROM v."_key_hash"
  AND (
    t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
  )
  AND t._deleted_at IS NULL
  AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), TRUE);

UPDATE "orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_sync_id" = s."_sync_id", "_extracted_at" = s."_extracted_at",
  "_loaded_at" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
      AND t._deleted_at IS NOT DISTINCT FROM s._deleted_at
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra", "_key_hash" = s."_key_hash", "_deleted_at" = s."_deleted_at"
FROM "orders_temp" s
WHERE t."id" IS NOT DISTINCT FROM s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND NOT CASE
    WHEN FALSE
      OR t._deleted_at IS NOT NULL
      OR (
        (
          t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
          AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
        )
        AND t._deleted_at IS NULL
        AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), TRUE)
      )
      THEN COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
        FALSE
      )
    WHEN CASE
      WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
    END <> CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated" END
      THEN CASE
        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
      END > CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated" END
    ELSE COALESCE(
      t._extracted_at > s._extracted_at
      AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
      FALSE
    )
  END
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
      AND t._deleted_at IS NOT DISTINCT FROM s._deleted_at
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM "orders_temp" s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders") o
ON s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL;

-- ==== Mark old generations ====

UPDATE "orders" t
SET _deleted_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
WHERE COALESCE("_generation_id", -1) < 2 AND t._deleted_at IS NULL;

-- ==== Load deletes that mark, beside a waiting table ====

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

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_repeats" AS
SELECT _seq, _work_era,
  ROW_NUMBER() OVER (
    PARTITION BY "id", "_key_hash"
    ORDER BY x._work_era DESC NULLS LAST,
      CASE
        WHEN x."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN x."updated"
      END DESC NULLS LAST,
      x._extracted_at DESC NULLS LAST, x._seq DESC NULLS LAST
  ) AS _work_rank
FROM (
  SELECT e.*,
    SUM(
      CASE
        WHEN (
          CASE
            WHEN e."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN e."updated"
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
          CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS "_deleted_at"
        FROM "_connector_1c168adb00d2_stage"
      ) x
    ) counted
    WHERE _work_count > 1
  ) e
) x;

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_matches" AS
SELECT s._seq, s._extracted_at, t.rowid AS _work_row, t."_first_generation_id", t."_first_loaded_at",
  CASE
    WHEN CASE
      WHEN s._work_era > 0
        OR (
          CASE
            WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
          END IS NULL
        )
        OR t._deleted_at IS NOT NULL
        OR COALESCE(t."_generation_id", -1) < 2
        THEN COALESCE(
          t._extracted_at > s._extracted_at
          AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
          FALSE
        )
      WHEN CASE
        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
      END <> CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated" END
        THEN CASE
          WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
        END > CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated" END
      ELSE COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
        FALSE
      )
    END
      THEN CASE
        WHEN CASE
          WHEN s._work_era > 0
            OR (
              CASE
                WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
              END IS NULL
            )
            OR t._deleted_at IS NOT NULL
            OR COALESCE(t."_generation_id", -1) < 2
            THEN FALSE
          WHEN CASE
            WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
          END <> CASE
            WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
          END
            THEN CASE
              WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
            END > CASE
              WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
            END
          ELSE FALSE
        END
          THEN 'lost'
        ELSE 'stale'
      END
    WHEN s._deleted IS NOT NULL THEN CASE WHEN t._deleted_at IS NULL THEN 'deleted' ELSE 'stale' END
    WHEN (
      t._loaded_at IS NOT NULL
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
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
        CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS "_deleted_at"
      FROM "_connector_1c168adb00d2_stage"
    ) x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
  WHERE CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END
) s
JOIN "orders" t
ON t."id" = s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash";

SELECT COUNT(CASE WHEN _work_fate = 'lost' THEN 1 END), COUNT(CASE WHEN _work_fate = 'deleted' THEN 1 END)
FROM "_connector_1c168adb00d2_stage_matches";

UPDATE "orders" t
SET _generation_id = 2, _extracted_at = CASE WHEN m._work_fate = 'same' THEN m._extracted_at ELSE t._extracted_at END
FROM "_connector_1c168adb00d2_stage_matches" m
WHERE (m._work_fate IN ('same', 'lost', 'stale') AND COALESCE(t."_generation_id", -1) < 2 AND t._deleted_at IS NULL)
  AND t.rowid = m._work_row;

UPDATE "orders" t
SET _deleted_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  _sync_id = 'job', _extracted_at = m._extracted_at
FROM "_connector_1c168adb00d2_stage_matches" m
WHERE m._work_fate = 'deleted' AND t.rowid = m._work_row;

DELETE FROM "orders" t
USING "_connector_1c168adb00d2_stage_matches" m
WHERE m._work_fate = 'changed' AND t.rowid = m._work_row;

INSERT INTO "orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_deleted_at", "_generation_id",
  "_first_generation_id", "_sync_id", "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."_extracted_at", s."_meta", s."_extra", s."_key_hash", s."_deleted_at", 2,
  CASE WHEN m._seq IS NOT NULL THEN m."_first_generation_id" ELSE 2 END,
  'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CASE
    WHEN m._seq IS NOT NULL THEN m."_first_loaded_at" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END
FROM (
  SELECT *
  FROM (
    SELECT x.*, COALESCE(r._work_rank, 1) AS _work_rank, COALESCE(r._work_era, 0) AS _work_era
    FROM (
      SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted",
        "_seq",
        CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS "_deleted_at"
      FROM "_connector_1c168adb00d2_stage"
    ) x
    LEFT JOIN "_connector_1c168adb00d2_stage_repeats" r
    ON r._seq = x._seq
  ) ranked
  WHERE CASE WHEN _work_rank = 1 THEN TRUE ELSE FALSE END
) s
LEFT JOIN "_connector_1c168adb00d2_stage_matches" m
ON m._seq = s._seq
WHERE (m._seq IS NULL OR m._work_fate = 'changed') AND s._deleted IS NULL;

DROP TABLE "_connector_1c168adb00d2_stage_repeats";

DROP TABLE "_connector_1c168adb00d2_stage_matches";

DELETE FROM "orders_removed" t
USING (
  SELECT DISTINCT "id", "_key_hash"
  FROM (
    SELECT "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_deleted",
      "_seq",
      CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS "_deleted_at"
    FROM "_connector_1c168adb00d2_stage"
  ) x
  WHERE _deleted IS NOT NULL
) s
WHERE t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash";

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Restore by key ====

UPDATE "orders" t
SET _deleted_at = NULL, _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
FROM (
  SELECT *
  FROM (
    SELECT w.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "_key_hash" ORDER BY "updated" DESC NULLS LAST, _extracted_at DESC NULLS LAST
      ) AS _work_rank
    FROM "orders_removed" w
  ) ranked
  WHERE _work_rank = 1 OR ("id" IS NULL AND "_key_hash" IS NULL)
) s
WHERE t."id" IS NOT DISTINCT FROM s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND t._deleted_at IS NOT NULL;

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_deleted_at"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_first_loaded_at", s."_meta", s."_extra", s."_key_hash", s."_deleted_at"
FROM (
  SELECT *
  FROM (
    SELECT w.*,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "_key_hash" ORDER BY "updated" DESC NULLS LAST, _extracted_at DESC NULLS LAST
      ) AS _work_rank
    FROM "orders_removed" w
  ) ranked
  WHERE _work_rank = 1 OR ("id" IS NULL AND "_key_hash" IS NULL)
) s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders") o
ON s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL;

-- ==== Restore a backfill's appended rows ====

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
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
      FROM "orders_removed" t
      UNION ALL
      SELECT t."id", t."note", t."updated", t."_generation_id", t."_first_generation_id", t."_sync_id",
        t."_extracted_at", t."_loaded_at", t."_first_loaded_at", t."_meta", t."_extra", 1
      FROM "orders" t
    ) u
  ) counted
  WHERE _work_side = 0 AND _work_rank > 0
) s;

-- ==== Search for a value ====

SELECT CAST("note" AS VARCHAR), COUNT(*)
FROM "orders"
WHERE LOWER(CAST("note" AS VARCHAR)) LIKE $1 OR LOWER(CAST("note" AS VARCHAR)) LIKE $2
GROUP BY CAST("note" AS VARCHAR); -- ["%x%123%","%u00%"]

-- ==== Erase it ====

DELETE FROM "orders" t
USING (
  SELECT "id", "_key_hash"
  FROM (
    SELECT "id", "_key_hash", "note",
      ROW_NUMBER() OVER (PARTITION BY "id", "_key_hash" ORDER BY _valid_to DESC NULLS FIRST) AS _work_rank
    FROM "orders"
  ) v
  WHERE _work_rank = 1 AND CAST("note" AS VARCHAR) IN ($1)
) k
WHERE t."id" IS NOT DISTINCT FROM k."id" AND t."_key_hash" IS NOT DISTINCT FROM k."_key_hash"; -- ["x:123"]

DELETE FROM "orders" WHERE CAST("note" AS VARCHAR) IN ($1); -- ["x:123"]

-- ==== Read a table for a copy ====

SELECT CASE
  WHEN _extracted_at < '0001-01-02T00:00:00Z'
    THEN REPLACE(
      CAST(make_timestamp(epoch_us((_extracted_at + INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
    ) || '+14:59'
  WHEN _extracted_at > '9999-12-31T00:00:00Z'
    THEN REPLACE(
      CAST(make_timestamp(epoch_us((_extracted_at - INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
    ) || '-14:59'
  ELSE REPLACE(CAST(make_timestamp(epoch_us(_extracted_at)) AS VARCHAR), ' ', 'T') || 'Z'
END
FROM (
  SELECT _extracted_at, ROW_NUMBER() OVER (ORDER BY _extracted_at) AS _work_rank
  FROM "orders"
  WHERE _extracted_at IS NOT NULL AND (_extracted_at IS NULL OR TRUE)
) n
WHERE _work_rank % 100000 = 0
GROUP BY _extracted_at
ORDER BY MIN(_work_rank);

SELECT CONCAT(
  COALESCE(CAST("id" AS VARCHAR), ''), ',',
  COALESCE('"' || REPLACE("note", '"', '""') || '"', ''),
  ',',
  COALESCE(
    CASE
      WHEN "updated" < '0001-01-02T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("updated" + INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '+14:59'
      WHEN "updated" > '9999-12-31T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("updated" - INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '-14:59'
      ELSE REPLACE(CAST(make_timestamp(epoch_us("updated")) AS VARCHAR), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE(CAST("_generation_id" AS VARCHAR), ''),
  ',',
  COALESCE(CAST("_first_generation_id" AS VARCHAR), ''),
  ',',
  COALESCE('"' || REPLACE("_sync_id", '"', '""') || '"', ''),
  ',',
  COALESCE(
    CASE
      WHEN "_extracted_at" < '0001-01-02T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("_extracted_at" + INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '+14:59'
      WHEN "_extracted_at" > '9999-12-31T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("_extracted_at" - INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '-14:59'
      ELSE REPLACE(CAST(make_timestamp(epoch_us("_extracted_at")) AS VARCHAR), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE(
    CASE
      WHEN "_loaded_at" < '0001-01-02T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("_loaded_at" + INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '+14:59'
      WHEN "_loaded_at" > '9999-12-31T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("_loaded_at" - INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '-14:59'
      ELSE REPLACE(CAST(make_timestamp(epoch_us("_loaded_at")) AS VARCHAR), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE(
    CASE
      WHEN "_first_loaded_at" < '0001-01-02T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("_first_loaded_at" + INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '+14:59'
      WHEN "_first_loaded_at" > '9999-12-31T00:00:00Z'
        THEN REPLACE(
          CAST(make_timestamp(epoch_us(("_first_loaded_at" - INTERVAL '899 minutes'))) AS VARCHAR), ' ', 'T'
        ) || '-14:59'
      ELSE REPLACE(CAST(make_timestamp(epoch_us("_first_loaded_at")) AS VARCHAR), ' ', 'T') || 'Z'
    END,
      ''
  ),
  ',',
  COALESCE('"' || REPLACE(CAST("_meta" AS VARCHAR), '"', '""') || '"', ''),
  ',',
  COALESCE('"' || REPLACE(CAST("_extra" AS VARCHAR), '"', '""') || '"', '')
)
FROM "orders"
WHERE _extracted_at > CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
  AND _extracted_at <= CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE);

-- ==== Load a part of it ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON
);

COPY "_connector_1c168adb00d2_stage"
FROM '/spool/orders/rows.csv' (
  FORMAT csv, HEADER false, AUTO_DETECT false, DELIM ',', QUOTE '''', ESCAPE '''', NEW_LINE '\n',
    ALLOW_QUOTED_NULLS false, PARALLEL false, MAX_LINE_SIZE 4194304, BUFFER_SIZE 4194304
);

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at", s."_loaded_at", s."_first_loaded_at", s."_meta", s."_extra"
FROM "_connector_1c168adb00d2_stage" s;

DROP TABLE "_connector_1c168adb00d2_stage";
