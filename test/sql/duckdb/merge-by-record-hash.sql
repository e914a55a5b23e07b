-- ==== Create the table and a refresh's temp table ====

CREATE TABLE IF NOT EXISTS "orders" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON, "_record_hash" VARCHAR
);

CREATE TABLE IF NOT EXISTS "orders_temp" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON, "_record_hash" VARCHAR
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

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_matches" AS
SELECT s._seq, s._extracted_at, t.rowid AS _work_row, t."_first_generation_id", t."_first_loaded_at",
  CASE
    WHEN COALESCE(
      t._extracted_at > s._extracted_at
      AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
      FALSE
    )
      THEN CASE WHEN FALSE THEN 'lost' ELSE 'stale' END
    WHEN s._deleted IS NOT NULL THEN 'deleted'
    WHEN (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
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
JOIN "orders" t
ON t."_record_hash" = s."_record_hash";

UPDATE "orders" t
SET _generation_id = 2, _extracted_at = CASE WHEN m._work_fate = 'same' THEN m._extracted_at ELSE t._extracted_at END
FROM "_connector_1c168adb00d2_stage_matches" m
WHERE (m._work_fate IN ('same', 'lost', 'stale') AND COALESCE(t."_generation_id", -1) < 2) AND t.rowid = m._work_row;

DELETE FROM "orders" t
USING "_connector_1c168adb00d2_stage_matches" m
WHERE m._work_fate IN ('deleted', 'changed') AND t.rowid = m._work_row;

INSERT INTO "orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_record_hash", "_generation_id",
  "_first_generation_id", "_sync_id", "_loaded_at", "_first_loaded_at"
)
SELECT s."id", s."note", s."updated", s."_extracted_at", s."_meta", s."_extra", s."_record_hash", 2,
  CASE WHEN m._seq IS NOT NULL THEN m."_first_generation_id" ELSE 2 END,
  'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CASE
    WHEN m._seq IS NOT NULL THEN m."_first_loaded_at" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END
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
WHERE (m._seq IS NULL OR m._work_fate = 'changed') AND s._deleted IS NULL;

DROP TABLE "_connector_1c168adb00d2_stage_repeats";

DROP TABLE "_connector_1c168adb00d2_stage_matches";

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Swap: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "orders" t WHERE TRUE),
  (SELECT COUNT(*) FROM "orders_temp"),
  (
    SELECT COUNT(*)
    FROM "orders" t
    LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "orders_temp") o
    ON t."_record_hash" = o."_record_hash"
    WHERE o._work_matched IS NULL AND TRUE
  );

-- ==== Swap ====

CREATE TEMPORARY TABLE "_connector_1c168adb00d2_stage_origins" AS
SELECT *
FROM (
  SELECT "_record_hash", "_first_generation_id", "_first_loaded_at", "_loaded_at",
    HASH(t."id", encode(t."note"), t."updated", t._meta, t._extra) AS _work_digest,
    ROW_NUMBER() OVER (PARTITION BY "_record_hash" ORDER BY _first_loaded_at) AS _work_rank
  FROM "orders" t
) ranked
WHERE _work_rank = 1;

DELETE FROM "orders";

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id",
  CASE WHEN t._work_rank IS NOT NULL THEN t."_first_generation_id" ELSE s."_first_generation_id" END,
  s."_sync_id", s."_extracted_at",
  COALESCE(
    CASE WHEN t._work_digest = HASH(s."id", encode(s."note"), s."updated", s._meta, s._extra) THEN t._loaded_at END,
      CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  ),
  CASE
    WHEN t._work_rank IS NOT NULL THEN t."_first_loaded_at"
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  s."_meta", s."_extra", s."_record_hash"
FROM "orders_temp" s
LEFT JOIN "_connector_1c168adb00d2_stage_origins" t
ON t."_record_hash" = s."_record_hash";

DROP TABLE "_connector_1c168adb00d2_stage_origins";

-- ==== Swap after a change of key ====

DELETE FROM "orders";

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra", s."_record_hash"
FROM "orders_temp" s;

-- ==== Replace a range: the shrink guard's measure ====

SELECT (
  SELECT COUNT(*)
  FROM "orders" t
  WHERE (
    t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
  )
),
  (SELECT COUNT(*) FROM "orders_temp"),
  (
    SELECT COUNT(*)
    FROM "orders" t
    LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "orders_temp") o
    ON t."_record_hash" = o."_record_hash"
    WHERE o._work_matched IS NULL
      AND (
        t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
        AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
      )
      AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), TRUE)
  );

-- ==== Replace a range ====

DELETE FROM "orders" t
USING (
  SELECT DISTINCT t."_record_hash"
  FROM "orders" t
  LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "orders_temp") o
  ON t."_record_hash" = o."_record_hash"
  WHERE o._work_matched IS NULL
    AND (
      t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
      AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    )
    AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), TRUE)
) v
WHERE t."_record_hash" = v."_record_hash"
  AND (
    t."updated" >= CAST('2026-01-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
    AND t."updated" < CAST('2026-02-01T00:00:00Z' AS TIMESTAMP WITH TIME ZONE)
  )
  AND COALESCE(t._extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE), TRUE);

UPDATE "orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_sync_id" = s."_sync_id", "_extracted_at" = s."_extracted_at",
  "_loaded_at" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "orders_temp" s
WHERE t."_record_hash" = s."_record_hash"
  AND NOT COALESCE(
    t._extracted_at > s._extracted_at
    AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
    FALSE
  )
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra", s."_record_hash"
FROM "orders_temp" s
LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "orders") o
ON s."_record_hash" = o."_record_hash"
WHERE o._work_matched IS NULL;

-- ==== Add a temp table's rows ====

UPDATE "orders" t
SET "id" = s."id", "note" = s."note", "updated" = s."updated", "_generation_id" = s."_generation_id",
  "_sync_id" = s."_sync_id", "_extracted_at" = s."_extracted_at",
  "_loaded_at" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra", "_record_hash" = s."_record_hash"
FROM "orders_temp" s
WHERE t."_record_hash" = s."_record_hash"
  AND NOT COALESCE(
    t._extracted_at > s._extracted_at
    AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
    FALSE
  )
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND t."id" IS NOT DISTINCT FROM s."id"
      AND encode(t."note") IS NOT DISTINCT FROM encode(s."note")
      AND t."updated" IS NOT DISTINCT FROM s."updated"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_record_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra", s."_record_hash"
FROM "orders_temp" s
LEFT JOIN (SELECT "_record_hash", TRUE AS _work_matched FROM "orders") o
ON s."_record_hash" = o."_record_hash"
WHERE o._work_matched IS NULL;

UPDATE "orders" t
SET _generation_id = s._generation_id
FROM "orders_temp" s
WHERE t."_record_hash" = s."_record_hash" AND COALESCE(t._generation_id < s._generation_id, TRUE);

-- ==== Drop old generations: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "orders" t WHERE TRUE),
  (SELECT COUNT(*) FROM "orders" t WHERE NOT COALESCE("_generation_id", -1) < 2),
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
        WHEN _work_cursor < (SELECT MIN("updated") FROM "orders" WHERE _generation_id >= 2) THEN 'forgotten'
        ELSE 'missing'
      END AS _work_kind
    FROM (
      SELECT "_record_hash",
        MAX(COALESCE(_generation_id, -1)) AS _work_last,
        MIN(COALESCE(_first_generation_id, -1)) AS _work_first,
        MIN(_first_loaded_at) AS _first_loaded_at,
        MAX("updated") AS _work_cursor
      FROM "orders"
      GROUP BY "_record_hash"
    ) k
    WHERE _work_last < 2
      OR (_work_first = 2 AND _first_loaded_at <= CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE))
  ) d
) n
WHERE _work_rank <= 10
ORDER BY _work_rank;

SELECT MIN("updated"), MAX("updated") FROM "orders" WHERE _generation_id >= 2;

-- ==== Rename the table ====

ALTER TABLE "orders" RENAME TO "sales";
