-- ==== Create the table and a refresh's temp table ====

CREATE TABLE IF NOT EXISTS "orders" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON, "_key_hash" VARCHAR, "_record_hash" VARCHAR, "_valid_from" TIMESTAMP WITH TIME ZONE,
  "_valid_to" TIMESTAMP WITH TIME ZONE, "_is_current" BOOLEAN
);

CREATE TABLE IF NOT EXISTS "orders_temp" (
  "id" BIGINT, "note" VARCHAR, "updated" TIMESTAMP WITH TIME ZONE, "_generation_id" BIGINT,
  "_first_generation_id" BIGINT, "_sync_id" VARCHAR,
  "_extracted_at" TIMESTAMP WITH TIME ZONE,
  "_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_first_loaded_at" TIMESTAMP WITH TIME ZONE,
  "_meta" JSON, "_extra" JSON, "_key_hash" VARCHAR, "_record_hash" VARCHAR, "_valid_from" TIMESTAMP WITH TIME ZONE,
  "_valid_to" TIMESTAMP WITH TIME ZONE, "_is_current" BOOLEAN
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

SELECT COUNT(
  CASE
    WHEN CASE
      WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
      WHEN CASE
        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
      END <> CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated" END
        THEN CASE
          WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
        END > CASE WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated" END
      ELSE FALSE
    END
      THEN 1
  END
),
  COUNT(
    CASE
      WHEN s._deleted IS NOT NULL
        AND NOT (
          COALESCE(
            COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
            AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
            FALSE
          )
          OR CASE
            WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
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
        )
        THEN 1
    END
  )
FROM (
  SELECT *
  FROM (
    SELECT "id", "_key_hash", "updated", _deleted, _work_era,
      MAX(_extracted_at) OVER (PARTITION BY "id", "_key_hash") AS _extracted_at,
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
        SELECT "id", "_key_hash", "updated", _record_hash, _extracted_at, _deleted, _seq
        FROM "_connector_1c168adb00d2_stage"
      ) e
    ) x
  ) ranked
  WHERE _work_rank = 1
) s
JOIN "orders" t
ON t."id" = s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" AND t._is_current;

INSERT INTO "orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_generation_id",
  "_first_generation_id", "_sync_id", "_loaded_at", "_first_loaded_at", "_valid_from", "_valid_to", "_is_current"
)
SELECT s."id", s."note", s."updated", n._valid_from, s."_meta", s."_extra", s."_key_hash", s."_record_hash", 2,
  CASE WHEN n._work_matched THEN n."_first_generation_id" ELSE 2 END,
  'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CASE
    WHEN n._work_matched THEN n."_first_loaded_at" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  n._valid_from, n._valid_to,
  CASE WHEN NOT n._work_matched THEN n._valid_to IS NULL END
FROM "_connector_1c168adb00d2_stage" s
JOIN (
  SELECT x.*,
    LEAD(_valid_from) OVER (
      PARTITION BY "id", "_key_hash"
      ORDER BY x._work_era ASC NULLS FIRST,
        CASE
          WHEN x."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN x."updated"
        END ASC NULLS FIRST,
        x._extracted_at ASC NULLS FIRST, x._seq ASC NULLS FIRST
    ) AS _valid_to
  FROM (
    SELECT *
    FROM (
      SELECT x.*,
        COALESCE(
          LAG(_work_content) OVER (
            PARTITION BY "id", "_key_hash"
            ORDER BY x._work_era ASC NULLS FIRST,
              CASE
                WHEN x."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN x."updated"
              END ASC NULLS FIRST,
              x._extracted_at ASC NULLS FIRST, x._seq ASC NULLS FIRST
          ),
          _work_current_hash, ''
        ) AS _work_content_before,
        MAX(_extracted_at) OVER (
          PARTITION BY "id", "_key_hash"
          ORDER BY x._work_era ASC NULLS FIRST,
            CASE
              WHEN x."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN x."updated"
            END ASC NULLS FIRST,
            x._extracted_at ASC NULLS FIRST, x._seq ASC NULLS FIRST
          ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS _valid_from
      FROM (
        SELECT s.*,
          t._work_rank IS NOT NULL AS _work_matched,
          t._first_generation_id, t._first_loaded_at,
          CASE WHEN t._valid_to IS NULL THEN t._record_hash END AS _work_current_hash,
          CASE WHEN s._deleted IS NULL THEN s._record_hash ELSE '' END AS _work_content
        FROM (
          SELECT *
          FROM (
            SELECT x.*,
              ROW_NUMBER() OVER (
                PARTITION BY "id", "_key_hash", "updated" ORDER BY _extracted_at DESC, _seq DESC
              ) AS _work_rank
            FROM (
              SELECT e.*,
                SUM(
                  CASE
                    WHEN (
                      CASE
                        WHEN e."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN e."updated"
                      END IS NULL
                    )
                      THEN 1
                    ELSE 0
                  END
                ) OVER (
                  PARTITION BY "id", "_key_hash"
                  ORDER BY _extracted_at, _seq
                  ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
                ) AS _work_era
              FROM (
                SELECT "id", "_key_hash", "updated", _record_hash, _extracted_at, _deleted, _seq
                FROM "_connector_1c168adb00d2_stage"
              ) e
            ) x
          ) ranked
          WHERE _work_rank = 1
        ) s
        LEFT JOIN (
          SELECT *
          FROM (
            SELECT v."id", v."_key_hash", v."updated", v._record_hash, v._valid_to, v._extracted_at,
              v._generation_id, v._first_generation_id, v._first_loaded_at,
              ROW_NUMBER() OVER (
                PARTITION BY v."id", v."_key_hash" ORDER BY v._valid_to DESC NULLS FIRST, v._extracted_at DESC
              ) AS _work_rank
            FROM "orders" v
            JOIN (SELECT DISTINCT "id", "_key_hash" FROM "_connector_1c168adb00d2_stage") k
            ON v."id" = k."id" AND v."_key_hash" IS NOT DISTINCT FROM k."_key_hash"
            WHERE v._is_current IS NOT NULL
          ) ranked
          WHERE _work_rank = 1
        ) t
        ON t."id" = s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
        LEFT JOIN (
          SELECT DISTINCT v._record_hash AS _work_known
          FROM "orders" v
          JOIN (SELECT DISTINCT "id", "_key_hash" FROM "_connector_1c168adb00d2_stage") k
          ON v."id" = k."id" AND v."_key_hash" IS NOT DISTINCT FROM k."_key_hash"
          WHERE COALESCE(v."_generation_id", -1) < 2
        ) h
        ON h._work_known = s._record_hash
        WHERE t._work_rank IS NULL
          OR NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
              ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 OR (COALESCE(t."_generation_id", -1) < 2 AND h._work_known IS NULL) THEN FALSE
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
          )
      ) x
    ) compared
    WHERE _work_content <> _work_content_before
  ) x
) n
ON n._seq = s._seq
WHERE s._deleted IS NULL;

UPDATE "orders" t
SET "_valid_to" = CASE
  WHEN t._is_current
    THEN COALESCE(
      s._work_replaced_at,
      CASE
        WHEN s._deleted IS NOT NULL
          AND NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
              ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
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
          )
          THEN s._extracted_at
      END
    )
  ELSE t._valid_to
END,
  "_is_current" = (
    CASE
      WHEN t._is_current
        THEN COALESCE(
          s._work_replaced_at,
          CASE
            WHEN s._deleted IS NOT NULL
              AND NOT (
                COALESCE(
                  COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                  AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                    '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                  ),
                  FALSE
                )
                OR CASE
                  WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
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
              )
              THEN s._extracted_at
          END
        )
      ELSE t._valid_to
    END
  ) IS NULL,
  "_extracted_at" = CASE
    WHEN (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
                    END <> CASE
                      WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
                    END
                      THEN CASE
                        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN t."updated"
                      END > CASE
                        WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN s."updated"
                      END
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
      AND NOT COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
        FALSE
      )
      THEN s._extracted_at
    ELSE t._extracted_at
  END,
  "_generation_id" = CASE
    WHEN (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
                    END <> CASE
                      WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
                    END
                      THEN CASE
                        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN t."updated"
                      END > CASE
                        WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN s."updated"
                      END
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
      THEN 2
    ELSE t._generation_id
  END,
  "_loaded_at" = CASE
    WHEN (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
                    END <> CASE
                      WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
                    END
                      THEN CASE
                        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN t."updated"
                      END > CASE
                        WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN s."updated"
                      END
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END
FROM (
  SELECT l.*, r._work_replaced_at
  FROM (
    SELECT *
    FROM (
      SELECT "id", "_key_hash", "updated", _deleted, _work_era,
        MAX(_extracted_at) OVER (PARTITION BY "id", "_key_hash") AS _extracted_at,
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
          SELECT "id", "_key_hash", "updated", _record_hash, _extracted_at, _deleted, _seq
          FROM "_connector_1c168adb00d2_stage"
        ) e
      ) x
    ) ranked
    WHERE _work_rank = 1
  ) l
  LEFT JOIN (
    SELECT v."id", v."_key_hash", MIN(v._valid_from) AS _work_replaced_at
    FROM "orders" v
    JOIN (SELECT DISTINCT "id", "_key_hash" FROM "_connector_1c168adb00d2_stage") k
    ON v."id" = k."id" AND v."_key_hash" IS NOT DISTINCT FROM k."_key_hash"
    WHERE v._is_current IS NULL AND v._valid_from IS NOT NULL
    GROUP BY v."id", v."_key_hash"
  ) r
  ON r."id" = l."id" AND r."_key_hash" IS NOT DISTINCT FROM l."_key_hash"
) s
WHERE t."id" = s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND COALESCE(t._is_current, t._valid_from IS NOT NULL)
  AND (
    t._is_current IS NULL
    OR NOT (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_generation_id", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t."updated"
                    END <> CASE
                      WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN s."updated"
                    END
                      THEN CASE
                        WHEN t."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN t."updated"
                      END > CASE
                        WHEN s."updated" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
                          THEN s."updated"
                      END
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
    OR t._generation_id IS DISTINCT FROM 2
    OR t._extracted_at IS DISTINCT FROM s._extracted_at
  );

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Load beside a refresh, with deletes, null keys and order_by ====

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

SELECT COUNT(
  CASE
    WHEN CASE
      WHEN s._work_era > 0 THEN FALSE
      WHEN t."updated" IS DISTINCT FROM s."updated" THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
      ELSE FALSE
    END
      THEN 1
  END
),
  COUNT(
    CASE
      WHEN s._deleted IS NOT NULL
        AND NOT (
          COALESCE(
            COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
            AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
            FALSE
          )
          OR CASE
            WHEN s._work_era > 0 THEN FALSE
            WHEN t."updated" IS DISTINCT FROM s."updated" THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
            ELSE FALSE
          END
        )
        THEN 1
    END
  )
FROM (
  SELECT *
  FROM (
    SELECT "id", "_key_hash", "updated", _deleted, _work_era,
      MAX(_extracted_at) OVER (PARTITION BY "id", "_key_hash") AS _extracted_at,
      ROW_NUMBER() OVER (
        PARTITION BY "id", "_key_hash"
        ORDER BY x._work_era DESC NULLS LAST, x."updated" DESC NULLS LAST, x._extracted_at DESC NULLS LAST,
          x._seq DESC NULLS LAST
      ) AS _work_rank
    FROM (
      SELECT e.*,
        SUM(CASE WHEN (e._deleted IS NOT NULL AND (e."updated" IS NULL)) THEN 1 ELSE 0 END) OVER (
          PARTITION BY "id", "_key_hash" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS _work_era
      FROM (
        SELECT "id", "_key_hash", "updated", _record_hash, _extracted_at, _deleted, _seq
        FROM "_connector_1c168adb00d2_stage"
      ) e
    ) x
  ) ranked
  WHERE _work_rank = 1
) s
JOIN "orders" t
ON t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash" AND t._is_current;

INSERT INTO "orders" (
  "id", "note", "updated", "_extracted_at", "_meta", "_extra", "_key_hash", "_record_hash", "_generation_id",
  "_first_generation_id", "_sync_id", "_loaded_at", "_first_loaded_at", "_valid_from", "_valid_to", "_is_current"
)
SELECT s."id", s."note", s."updated", n._valid_from, s."_meta", s."_extra", s."_key_hash", s."_record_hash", 2,
  CASE WHEN n._work_matched THEN n."_first_generation_id" ELSE 2 END,
  'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CASE
    WHEN n._work_matched THEN n."_first_loaded_at" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  n._valid_from, n._valid_to,
  CASE WHEN NOT n._work_matched THEN n._valid_to IS NULL END
FROM "_connector_1c168adb00d2_stage" s
JOIN (
  SELECT x.*,
    LEAD(_valid_from) OVER (
      PARTITION BY "id", "_key_hash"
      ORDER BY x._work_era ASC NULLS FIRST, x."updated" ASC NULLS FIRST, x._extracted_at ASC NULLS FIRST,
        x._seq ASC NULLS FIRST
    ) AS _valid_to
  FROM (
    SELECT *
    FROM (
      SELECT x.*,
        COALESCE(
          LAG(_work_content) OVER (
            PARTITION BY "id", "_key_hash"
            ORDER BY x._work_era ASC NULLS FIRST, x."updated" ASC NULLS FIRST, x._extracted_at ASC NULLS FIRST,
              x._seq ASC NULLS FIRST
          ),
          _work_current_hash, ''
        ) AS _work_content_before,
        MAX(_extracted_at) OVER (
          PARTITION BY "id", "_key_hash"
          ORDER BY x._work_era ASC NULLS FIRST, x."updated" ASC NULLS FIRST, x._extracted_at ASC NULLS FIRST,
            x._seq ASC NULLS FIRST
          ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS _valid_from
      FROM (
        SELECT s.*,
          t._work_rank IS NOT NULL AS _work_matched,
          t._first_generation_id, t._first_loaded_at,
          CASE WHEN t._valid_to IS NULL THEN t._record_hash END AS _work_current_hash,
          CASE WHEN s._deleted IS NULL THEN s._record_hash ELSE '' END AS _work_content
        FROM (
          SELECT *
          FROM (
            SELECT x.*,
              ROW_NUMBER() OVER (
                PARTITION BY "id", "_key_hash", "updated" ORDER BY _extracted_at DESC, _seq DESC
              ) AS _work_rank
            FROM (
              SELECT e.*,
                SUM(CASE WHEN (e._deleted IS NOT NULL AND (e."updated" IS NULL)) THEN 1 ELSE 0 END) OVER (
                  PARTITION BY "id", "_key_hash"
                  ORDER BY _extracted_at, _seq
                  ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
                ) AS _work_era
              FROM (
                SELECT "id", "_key_hash", "updated", _record_hash, _extracted_at, _deleted, _seq
                FROM "_connector_1c168adb00d2_stage"
              ) e
            ) x
          ) ranked
          WHERE _work_rank = 1
        ) s
        LEFT JOIN (
          SELECT *
          FROM (
            SELECT v."id", v."_key_hash", v."updated", v._record_hash, v._valid_to, v._extracted_at,
              v._generation_id, v._first_generation_id, v._first_loaded_at,
              ROW_NUMBER() OVER (
                PARTITION BY v."id", v."_key_hash" ORDER BY v._valid_to DESC NULLS FIRST, v._extracted_at DESC
              ) AS _work_rank
            FROM "orders" v
            JOIN (SELECT DISTINCT "id", "_key_hash" FROM "_connector_1c168adb00d2_stage") k
            ON v."id" IS NOT DISTINCT FROM k."id" AND v."_key_hash" IS NOT DISTINCT FROM k."_key_hash"
            WHERE v._is_current IS NOT NULL
          ) ranked
          WHERE _work_rank = 1
        ) t
        ON t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
        LEFT JOIN (
          SELECT DISTINCT v._record_hash AS _work_known
          FROM "orders" v
          JOIN (SELECT DISTINCT "id", "_key_hash" FROM "_connector_1c168adb00d2_stage") k
          ON v."id" IS NOT DISTINCT FROM k."id" AND v."_key_hash" IS NOT DISTINCT FROM k."_key_hash"
          WHERE COALESCE(v."_generation_id", -1) < 2
        ) h
        ON h._work_known = s._record_hash
        WHERE t._work_rank IS NULL
          OR NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
              ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 THEN FALSE
              WHEN t."updated" IS DISTINCT FROM s."updated"
                THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
              ELSE FALSE
            END
          )
      ) x
    ) compared
    WHERE _work_content <> _work_content_before
  ) x
) n
ON n._seq = s._seq
WHERE s._deleted IS NULL;

UPDATE "orders" t
SET "_valid_to" = CASE
  WHEN t._is_current
    THEN COALESCE(
      s._work_replaced_at,
      CASE
        WHEN s._deleted IS NOT NULL
          AND NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
              ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 THEN FALSE
              WHEN t."updated" IS DISTINCT FROM s."updated"
                THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
              ELSE FALSE
            END
          )
          THEN s._extracted_at
      END
    )
  ELSE t._valid_to
END,
  "_is_current" = (
    CASE
      WHEN t._is_current
        THEN COALESCE(
          s._work_replaced_at,
          CASE
            WHEN s._deleted IS NOT NULL
              AND NOT (
                COALESCE(
                  COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                  AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                    '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                  ),
                  FALSE
                )
                OR CASE
                  WHEN s._work_era > 0 THEN FALSE
                  WHEN t."updated" IS DISTINCT FROM s."updated"
                    THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
                  ELSE FALSE
                END
              )
              THEN s._extracted_at
          END
        )
      ELSE t._valid_to
    END
  ) IS NULL,
  "_extracted_at" = CASE
    WHEN (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."updated" IS DISTINCT FROM s."updated"
                      THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
      AND NOT COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
        FALSE
      )
      THEN s._extracted_at
    ELSE t._extracted_at
  END,
  "_generation_id" = CASE
    WHEN (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."updated" IS DISTINCT FROM s."updated"
                      THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
      THEN 2
    ELSE t._generation_id
  END,
  "_loaded_at" = CASE
    WHEN (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."updated" IS DISTINCT FROM s."updated"
                      THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END
FROM (
  SELECT l.*, r._work_replaced_at
  FROM (
    SELECT *
    FROM (
      SELECT "id", "_key_hash", "updated", _deleted, _work_era,
        MAX(_extracted_at) OVER (PARTITION BY "id", "_key_hash") AS _extracted_at,
        ROW_NUMBER() OVER (
          PARTITION BY "id", "_key_hash"
          ORDER BY x._work_era DESC NULLS LAST, x."updated" DESC NULLS LAST, x._extracted_at DESC NULLS LAST,
            x._seq DESC NULLS LAST
        ) AS _work_rank
      FROM (
        SELECT e.*,
          SUM(CASE WHEN (e._deleted IS NOT NULL AND (e."updated" IS NULL)) THEN 1 ELSE 0 END) OVER (
            PARTITION BY "id", "_key_hash" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
          ) AS _work_era
        FROM (
          SELECT "id", "_key_hash", "updated", _record_hash, _extracted_at, _deleted, _seq
          FROM "_connector_1c168adb00d2_stage"
        ) e
      ) x
    ) ranked
    WHERE _work_rank = 1
  ) l
  LEFT JOIN (
    SELECT v."id", v."_key_hash", MIN(v._valid_from) AS _work_replaced_at
    FROM "orders" v
    JOIN (SELECT DISTINCT "id", "_key_hash" FROM "_connector_1c168adb00d2_stage") k
    ON v."id" IS NOT DISTINCT FROM k."id" AND v."_key_hash" IS NOT DISTINCT FROM k."_key_hash"
    WHERE v._is_current IS NULL AND v._valid_from IS NOT NULL
    GROUP BY v."id", v."_key_hash"
  ) r
  ON r."id" IS NOT DISTINCT FROM l."id" AND r."_key_hash" IS NOT DISTINCT FROM l."_key_hash"
) s
WHERE t."id" IS NOT DISTINCT FROM s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND COALESCE(t._is_current, t._valid_from IS NOT NULL)
  AND (
    t._is_current IS NULL
    OR NOT (
      CASE
        WHEN t._is_current
          THEN COALESCE(
            s._work_replaced_at,
            CASE
              WHEN s._deleted IS NOT NULL
                AND NOT (
                  COALESCE(
                    COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST(
                      '2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE
                    ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."updated" IS DISTINCT FROM s."updated"
                      THEN COALESCE(t."updated" > s."updated", s."updated" IS NULL)
                    ELSE FALSE
                  END
                )
                THEN s._extracted_at
            END
          )
        ELSE t._valid_to
      END
    ) IS NULL
    OR t._generation_id IS DISTINCT FROM 2
    OR t._extracted_at IS DISTINCT FROM s._extracted_at
  );

DROP TABLE "_connector_1c168adb00d2_stage";

-- ==== Swap: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "orders" t WHERE t._is_current),
  (SELECT COUNT(*) FROM "orders_temp" WHERE _is_current),
  (
    SELECT COUNT(*)
    FROM "orders" t
    LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders_temp" WHERE _is_current) o
    ON t."id" IS NOT DISTINCT FROM o."id" AND t."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
    WHERE o._work_matched IS NULL AND t._is_current
  );

-- ==== Swap ====

UPDATE "orders" t
SET _generation_id = 2
FROM (SELECT * FROM "orders_temp" WHERE _is_current) s
WHERE t._is_current
  AND t."id" IS NOT DISTINCT FROM s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND t._record_hash = s._record_hash;

UPDATE "orders"
SET _valid_to = GREATEST(_extracted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)),
  _is_current = FALSE,
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
WHERE _is_current AND COALESCE("_generation_id", -1) < 2;

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_record_hash", "_valid_from", "_valid_to", "_is_current"
)
SELECT s."id", s."note", s."updated", s."_generation_id",
  CASE WHEN t._work_open IS NOT NULL THEN t."_first_generation_id" ELSE s."_first_generation_id" END,
  s."_sync_id",
  CASE
    WHEN t._valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t._valid_to
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CASE
    WHEN t._work_open IS NOT NULL THEN t."_first_loaded_at"
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  s."_meta", s."_extra", s."_key_hash", s."_record_hash",
  CASE
    WHEN t._valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE) THEN t._valid_to
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  s."_valid_to", s."_is_current"
FROM (SELECT * FROM "orders_temp" WHERE _is_current) s
LEFT JOIN (
  SELECT "id", "_key_hash",
    MIN(_first_generation_id) AS _first_generation_id,
    MIN(_first_loaded_at) AS _first_loaded_at,
    MAX(_valid_to) AS _valid_to,
    COUNT(*) - COUNT(_valid_to) AS _work_open
  FROM "orders"
  GROUP BY "id", "_key_hash"
) t
ON t."id" IS NOT DISTINCT FROM s."id" AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
WHERE COALESCE(t._work_open, 0) = 0;

-- ==== Swap after a change of key ====

DELETE FROM "orders";

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash", "_record_hash", "_valid_from", "_valid_to", "_is_current"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra", s."_key_hash", s."_record_hash", s."_valid_from", s."_valid_to", s."_is_current"
FROM "orders_temp" s;

-- ==== Close the keys that a full read lacked: the shrink guard's measure ====

SELECT (
  SELECT COUNT(*)
  FROM "orders"
  WHERE _is_current
    AND (
      _first_loaded_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
      OR _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
    )
),
  (
    SELECT COUNT(*)
    FROM "orders"
    WHERE _is_current AND NOT _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  ),
  (
    SELECT COUNT(*)
    FROM "orders"
    WHERE _is_current AND _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  );

-- ==== Close the keys that a full read lacked ====

UPDATE "orders"
SET _valid_to = GREATEST(_extracted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)),
  _is_current = FALSE,
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
WHERE _is_current AND _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE);

-- ==== Close the keys that a Retain lacked: the shrink guard's measure ====

SELECT (
  SELECT COUNT(*) FROM "orders" WHERE _is_current AND (_first_generation_id < 2 OR COALESCE("_generation_id", -1) < 2)
),
  (SELECT COUNT(*) FROM "orders" WHERE _is_current AND NOT COALESCE("_generation_id", -1) < 2),
  (SELECT COUNT(*) FROM "orders" WHERE _is_current AND COALESCE("_generation_id", -1) < 2);

-- ==== Close the keys that a Retain lacked ====

UPDATE "orders"
SET _valid_to = GREATEST(_extracted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)),
  _is_current = FALSE,
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
WHERE _is_current AND COALESCE("_generation_id", -1) < 2;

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
  END,
  _valid_from = CASE
    WHEN _valid_from > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
    ELSE _valid_from
  END,
  _valid_to = CASE
    WHEN _valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
    ELSE _valid_to
  END
WHERE _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  OR _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  OR _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  OR _valid_from > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  OR _valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE);

-- ==== Describe the generations ====

SELECT _generation_id, COUNT(*), MIN("updated"), MAX("updated"), SUM("id")
FROM (SELECT * FROM "orders" WHERE _is_current) r
GROUP BY _generation_id
ORDER BY _generation_id NULLS FIRST;

SELECT *
FROM (
  SELECT _work_kind,
    COUNT(*) OVER (PARTITION BY _work_kind) AS _work_count,
    ROW_NUMBER() OVER (PARTITION BY _work_kind ORDER BY "id") AS _work_rank,
    "id"
  FROM (
    SELECT "id",
      CASE
        WHEN _work_last >= 2 THEN 'found'
        WHEN _work_cursor < (SELECT MIN("updated") FROM "orders" WHERE _generation_id >= 2) THEN 'forgotten'
        ELSE 'missing'
      END AS _work_kind
    FROM (
      SELECT "id",
        MAX(COALESCE(_generation_id, -1)) AS _work_last,
        MIN(COALESCE(_first_generation_id, -1)) AS _work_first,
        MIN(_first_loaded_at) AS _first_loaded_at,
        MAX("updated") AS _work_cursor
      FROM "orders"
      GROUP BY "id"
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
