-- ==== Create the table and a refresh's temp table ====

CREATE TABLE IF NOT EXISTS "RAW"."ANALYTICS"."ORDERS" (
  "ID" NUMBER(38,0), "NOTE" VARCHAR, "UPDATED" TIMESTAMP_TZ, "_GENERATION_ID" NUMBER(38,0),
  "_FIRST_GENERATION_ID" NUMBER(38,0), "_SYNC_ID" VARCHAR, "_EXTRACTED_AT" TIMESTAMP_TZ, "_LOADED_AT" TIMESTAMP_TZ,
  "_FIRST_LOADED_AT" TIMESTAMP_TZ, "_META" VARIANT, "_EXTRA" VARIANT, "_KEY_HASH" VARCHAR, "_RECORD_HASH" VARCHAR,
  "_VALID_FROM" TIMESTAMP_TZ, "_VALID_TO" TIMESTAMP_TZ, "_IS_CURRENT" BOOLEAN
);

CREATE TRANSIENT TABLE IF NOT EXISTS "RAW"."ANALYTICS"."ORDERS_TEMP" (
  "ID" NUMBER(38,0), "NOTE" VARCHAR, "UPDATED" TIMESTAMP_TZ, "_GENERATION_ID" NUMBER(38,0),
  "_FIRST_GENERATION_ID" NUMBER(38,0), "_SYNC_ID" VARCHAR, "_EXTRACTED_AT" TIMESTAMP_TZ, "_LOADED_AT" TIMESTAMP_TZ,
  "_FIRST_LOADED_AT" TIMESTAMP_TZ, "_META" VARIANT, "_EXTRA" VARIANT, "_KEY_HASH" VARCHAR, "_RECORD_HASH" VARCHAR,
  "_VALID_FROM" TIMESTAMP_TZ, "_VALID_TO" TIMESTAMP_TZ, "_IS_CURRENT" BOOLEAN
);

CREATE TRANSIENT TABLE IF NOT EXISTS "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE" (
  "ID" NUMBER(38,0), "NOTE" VARCHAR, "UPDATED" TIMESTAMP_TZ, "_EXTRACTED_AT" TIMESTAMP_TZ, "_META" VARCHAR,
  "_EXTRA" VARCHAR, "_KEY_HASH" VARCHAR, "_RECORD_HASH" VARCHAR, "_DELETED" BOOLEAN, "_SEQ" NUMBER(38,0)
);

-- ==== Load ====

PUT 'file://rows.csv.gz' @"RAW"."ANALYTICS"."_CONNECTOR_STAGE"/3e4d67315660/ AUTO_COMPRESS = FALSE SOURCE_COMPRESSION = GZIP OVERWRITE = TRUE;

COPY INTO "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE" (
  "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", "_META", "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
)
FROM @"RAW"."ANALYTICS"."_CONNECTOR_STAGE"/3e4d67315660/ FILES = ('rows.csv.gz') FILE_FORMAT = (
  TYPE = CSV COMPRESSION = GZIP FIELD_OPTIONALLY_ENCLOSED_BY = '"' ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = ()
) ON_ERROR = ABORT_STATEMENT PURGE = TRUE;

SELECT COUNT(
  CASE
    WHEN CASE
      WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
      WHEN CASE
        WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
      END <> CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
        THEN CASE
          WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
        END > CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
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
            AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
            FALSE
          )
          OR CASE
            WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
            WHEN CASE
              WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
            END <> CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
              THEN CASE
                WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
              END > CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
            ELSE FALSE
          END
        )
        THEN 1
    END
  )
FROM (
  SELECT *
  FROM (
    SELECT "ID", "_KEY_HASH", "UPDATED", _deleted, _work_era,
      MAX(_extracted_at) OVER (PARTITION BY "ID", "_KEY_HASH") AS _extracted_at,
      ROW_NUMBER() OVER (
        PARTITION BY "ID", "_KEY_HASH"
        ORDER BY x._work_era DESC NULLS LAST,
          CASE
            WHEN x."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN x."UPDATED"
          END DESC NULLS LAST,
          x._extracted_at DESC NULLS LAST, x._seq DESC NULLS LAST
      ) AS _work_rank
    FROM (
      SELECT e.*,
        SUM(
          CASE
            WHEN (
              CASE WHEN e."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN e."UPDATED" END IS NULL
            )
              THEN 1
            ELSE 0
          END
        ) OVER (
          PARTITION BY "ID", "_KEY_HASH" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS _work_era
      FROM (
        SELECT "ID", "_KEY_HASH", "UPDATED", _record_hash, _extracted_at, _deleted, _seq
        FROM (
          SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
            PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
          FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
        )
      ) e
    ) x
  ) ranked
  WHERE _work_rank = 1
) s
JOIN "RAW"."ANALYTICS"."ORDERS" t
ON t."ID" = s."ID" AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH" AND t._is_current;

INSERT INTO "RAW"."ANALYTICS"."ORDERS" (
  "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", "_META", "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_GENERATION_ID",
  "_FIRST_GENERATION_ID", "_SYNC_ID", "_LOADED_AT", "_FIRST_LOADED_AT", "_VALID_FROM", "_VALID_TO", "_IS_CURRENT"
)
SELECT s."ID", s."NOTE", s."UPDATED", n._valid_from, s."_META", s."_EXTRA", s."_KEY_HASH", s."_RECORD_HASH", 2,
  CASE WHEN n._work_matched THEN n."_FIRST_GENERATION_ID" ELSE 2 END,
  'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  CASE WHEN n._work_matched THEN n."_FIRST_LOADED_AT" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ) END,
  n._valid_from, n._valid_to,
  CASE WHEN NOT n._work_matched THEN n._valid_to IS NULL END
FROM (
  SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
    PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
  FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
) s
JOIN (
  SELECT x.*,
    LEAD(_valid_from) OVER (
      PARTITION BY "ID", "_KEY_HASH"
      ORDER BY x._work_era ASC NULLS FIRST,
        CASE WHEN x."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN x."UPDATED" END ASC NULLS FIRST,
        x._extracted_at ASC NULLS FIRST, x._seq ASC NULLS FIRST
    ) AS _valid_to
  FROM (
    SELECT *
    FROM (
      SELECT x.*,
        COALESCE(
          LAG(_work_content) OVER (
            PARTITION BY "ID", "_KEY_HASH"
            ORDER BY x._work_era ASC NULLS FIRST,
              CASE
                WHEN x."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN x."UPDATED"
              END ASC NULLS FIRST,
              x._extracted_at ASC NULLS FIRST, x._seq ASC NULLS FIRST
          ),
          _work_current_hash, ''
        ) AS _work_content_before,
        MAX(_extracted_at) OVER (
          PARTITION BY "ID", "_KEY_HASH"
          ORDER BY x._work_era ASC NULLS FIRST,
            CASE
              WHEN x."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN x."UPDATED"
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
                PARTITION BY "ID", "_KEY_HASH", "UPDATED" ORDER BY _extracted_at DESC, _seq DESC
              ) AS _work_rank
            FROM (
              SELECT e.*,
                SUM(
                  CASE
                    WHEN (
                      CASE
                        WHEN e."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN e."UPDATED"
                      END IS NULL
                    )
                      THEN 1
                    ELSE 0
                  END
                ) OVER (
                  PARTITION BY "ID", "_KEY_HASH"
                  ORDER BY _extracted_at, _seq
                  ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
                ) AS _work_era
              FROM (
                SELECT "ID", "_KEY_HASH", "UPDATED", _record_hash, _extracted_at, _deleted, _seq
                FROM (
                  SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
                    PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
                  FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
                )
              ) e
            ) x
          ) ranked
          WHERE _work_rank = 1
        ) s
        LEFT JOIN (
          SELECT *
          FROM (
            SELECT v."ID", v."_KEY_HASH", v."UPDATED", v._record_hash, v._valid_to, v._extracted_at,
              v._generation_id, v._first_generation_id, v._first_loaded_at,
              ROW_NUMBER() OVER (
                PARTITION BY v."ID", v."_KEY_HASH" ORDER BY v._valid_to DESC NULLS FIRST, v._extracted_at DESC
              ) AS _work_rank
            FROM "RAW"."ANALYTICS"."ORDERS" v
            JOIN (
              SELECT DISTINCT "ID", "_KEY_HASH"
              FROM (
                SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
                  PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
                FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
              )
            ) k
            ON v."ID" = k."ID" AND v."_KEY_HASH" IS NOT DISTINCT FROM k."_KEY_HASH"
            WHERE v._is_current IS NOT NULL
          ) ranked
          WHERE _work_rank = 1
        ) t
        ON t."ID" = s."ID" AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
        LEFT JOIN (
          SELECT DISTINCT v._record_hash AS _work_known
          FROM "RAW"."ANALYTICS"."ORDERS" v
          JOIN (
            SELECT DISTINCT "ID", "_KEY_HASH"
            FROM (
              SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
                PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
              FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
            )
          ) k
          ON v."ID" = k."ID" AND v."_KEY_HASH" IS NOT DISTINCT FROM k."_KEY_HASH"
          WHERE COALESCE(v."_GENERATION_ID", -1) < 2
        ) h
        ON h._work_known = s._record_hash
        WHERE t._work_rank IS NULL
          OR NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 OR (COALESCE(t."_GENERATION_ID", -1) < 2 AND h._work_known IS NULL) THEN FALSE
              WHEN CASE
                WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
              END <> CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
                THEN CASE
                  WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                END > CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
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

UPDATE "RAW"."ANALYTICS"."ORDERS" t
SET "_VALID_TO" = CASE
  WHEN t._is_current
    THEN COALESCE(
      s._work_replaced_at,
      CASE
        WHEN s._deleted IS NOT NULL
          AND NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
              WHEN CASE
                WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
              END <> CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
                THEN CASE
                  WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                END > CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
              ELSE FALSE
            END
          )
          THEN s._extracted_at
      END
    )
  ELSE t._valid_to
END,
  "_IS_CURRENT" = (
    CASE
      WHEN t._is_current
        THEN COALESCE(
          s._work_replaced_at,
          CASE
            WHEN s._deleted IS NOT NULL
              AND NOT (
                COALESCE(
                  COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                  AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                  FALSE
                )
                OR CASE
                  WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
                  WHEN CASE
                    WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                  END <> CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
                    THEN CASE
                      WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                    END > CASE WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED" END
                  ELSE FALSE
                END
              )
              THEN s._extracted_at
          END
        )
      ELSE t._valid_to
    END
  ) IS NULL,
  "_EXTRACTED_AT" = CASE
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                    END <> CASE
                      WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
                    END
                      THEN CASE
                        WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                      END > CASE
                        WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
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
        t._extracted_at > s._extracted_at AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ), FALSE
      )
      THEN s._extracted_at
    ELSE t._extracted_at
  END,
  "_GENERATION_ID" = CASE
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                    END <> CASE
                      WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
                    END
                      THEN CASE
                        WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                      END > CASE
                        WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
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
  "_LOADED_AT" = CASE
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                    END <> CASE
                      WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
                    END
                      THEN CASE
                        WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                      END > CASE
                        WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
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
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  END
FROM (
  SELECT l.*, r._work_replaced_at
  FROM (
    SELECT *
    FROM (
      SELECT "ID", "_KEY_HASH", "UPDATED", _deleted, _work_era,
        MAX(_extracted_at) OVER (PARTITION BY "ID", "_KEY_HASH") AS _extracted_at,
        ROW_NUMBER() OVER (
          PARTITION BY "ID", "_KEY_HASH"
          ORDER BY x._work_era DESC NULLS LAST,
            CASE
              WHEN x."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN x."UPDATED"
            END DESC NULLS LAST,
            x._extracted_at DESC NULLS LAST, x._seq DESC NULLS LAST
        ) AS _work_rank
      FROM (
        SELECT e.*,
          SUM(
            CASE
              WHEN (
                CASE WHEN e."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN e."UPDATED" END IS NULL
              )
                THEN 1
              ELSE 0
            END
          ) OVER (
            PARTITION BY "ID", "_KEY_HASH" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
          ) AS _work_era
        FROM (
          SELECT "ID", "_KEY_HASH", "UPDATED", _record_hash, _extracted_at, _deleted, _seq
          FROM (
            SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
              PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
            FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
          )
        ) e
      ) x
    ) ranked
    WHERE _work_rank = 1
  ) l
  LEFT JOIN (
    SELECT v."ID", v."_KEY_HASH", MIN(v._valid_from) AS _work_replaced_at
    FROM "RAW"."ANALYTICS"."ORDERS" v
    JOIN (
      SELECT DISTINCT "ID", "_KEY_HASH"
      FROM (
        SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
          PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
        FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
      )
    ) k
    ON v."ID" = k."ID" AND v."_KEY_HASH" IS NOT DISTINCT FROM k."_KEY_HASH"
    WHERE v._is_current IS NULL AND v._valid_from IS NOT NULL
    GROUP BY v."ID", v."_KEY_HASH"
  ) r
  ON r."ID" = l."ID" AND r."_KEY_HASH" IS NOT DISTINCT FROM l."_KEY_HASH"
) s
WHERE t."ID" = s."ID"
  AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 OR COALESCE(t."_GENERATION_ID", -1) < 2 THEN FALSE
                    WHEN CASE
                      WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                    END <> CASE
                      WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
                    END
                      THEN CASE
                        WHEN t."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN t."UPDATED"
                      END > CASE
                        WHEN s."UPDATED" <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ) THEN s."UPDATED"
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

DELETE FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE";

-- ==== Load beside a refresh, with deletes, null keys and order_by ====

COPY INTO "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE" (
  "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", "_META", "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
)
FROM @"RAW"."ANALYTICS"."_CONNECTOR_STAGE"/3e4d67315660/ FILES = ('rows.csv.gz') FILE_FORMAT = (
  TYPE = CSV COMPRESSION = GZIP FIELD_OPTIONALLY_ENCLOSED_BY = '"' ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = ()
) ON_ERROR = ABORT_STATEMENT PURGE = TRUE;

SELECT COUNT(
  CASE
    WHEN CASE
      WHEN s._work_era > 0 THEN FALSE
      WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED" THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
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
            AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
            FALSE
          )
          OR CASE
            WHEN s._work_era > 0 THEN FALSE
            WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED" THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
            ELSE FALSE
          END
        )
        THEN 1
    END
  )
FROM (
  SELECT *
  FROM (
    SELECT "ID", "_KEY_HASH", "UPDATED", _deleted, _work_era,
      MAX(_extracted_at) OVER (PARTITION BY "ID", "_KEY_HASH") AS _extracted_at,
      ROW_NUMBER() OVER (
        PARTITION BY "ID", "_KEY_HASH"
        ORDER BY x._work_era DESC NULLS LAST, x."UPDATED" DESC NULLS LAST, x._extracted_at DESC NULLS LAST,
          x._seq DESC NULLS LAST
      ) AS _work_rank
    FROM (
      SELECT e.*,
        SUM(CASE WHEN (e._deleted IS NOT NULL AND (e."UPDATED" IS NULL)) THEN 1 ELSE 0 END) OVER (
          PARTITION BY "ID", "_KEY_HASH" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS _work_era
      FROM (
        SELECT "ID", "_KEY_HASH", "UPDATED", _record_hash, _extracted_at, _deleted, _seq
        FROM (
          SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
            PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
          FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
        )
      ) e
    ) x
  ) ranked
  WHERE _work_rank = 1
) s
JOIN "RAW"."ANALYTICS"."ORDERS" t
ON t."ID" IS NOT DISTINCT FROM s."ID" AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH" AND t._is_current;

INSERT INTO "RAW"."ANALYTICS"."ORDERS" (
  "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", "_META", "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_GENERATION_ID",
  "_FIRST_GENERATION_ID", "_SYNC_ID", "_LOADED_AT", "_FIRST_LOADED_AT", "_VALID_FROM", "_VALID_TO", "_IS_CURRENT"
)
SELECT s."ID", s."NOTE", s."UPDATED", n._valid_from, s."_META", s."_EXTRA", s."_KEY_HASH", s."_RECORD_HASH", 2,
  CASE WHEN n._work_matched THEN n."_FIRST_GENERATION_ID" ELSE 2 END,
  'job',
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  CASE WHEN n._work_matched THEN n."_FIRST_LOADED_AT" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ) END,
  n._valid_from, n._valid_to,
  CASE WHEN NOT n._work_matched THEN n._valid_to IS NULL END
FROM (
  SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
    PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
  FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
) s
JOIN (
  SELECT x.*,
    LEAD(_valid_from) OVER (
      PARTITION BY "ID", "_KEY_HASH"
      ORDER BY x._work_era ASC NULLS FIRST, x."UPDATED" ASC NULLS FIRST, x._extracted_at ASC NULLS FIRST,
        x._seq ASC NULLS FIRST
    ) AS _valid_to
  FROM (
    SELECT *
    FROM (
      SELECT x.*,
        COALESCE(
          LAG(_work_content) OVER (
            PARTITION BY "ID", "_KEY_HASH"
            ORDER BY x._work_era ASC NULLS FIRST, x."UPDATED" ASC NULLS FIRST, x._extracted_at ASC NULLS FIRST,
              x._seq ASC NULLS FIRST
          ),
          _work_current_hash, ''
        ) AS _work_content_before,
        MAX(_extracted_at) OVER (
          PARTITION BY "ID", "_KEY_HASH"
          ORDER BY x._work_era ASC NULLS FIRST, x."UPDATED" ASC NULLS FIRST, x._extracted_at ASC NULLS FIRST,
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
                PARTITION BY "ID", "_KEY_HASH", "UPDATED" ORDER BY _extracted_at DESC, _seq DESC
              ) AS _work_rank
            FROM (
              SELECT e.*,
                SUM(CASE WHEN (e._deleted IS NOT NULL AND (e."UPDATED" IS NULL)) THEN 1 ELSE 0 END) OVER (
                  PARTITION BY "ID", "_KEY_HASH"
                  ORDER BY _extracted_at, _seq
                  ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
                ) AS _work_era
              FROM (
                SELECT "ID", "_KEY_HASH", "UPDATED", _record_hash, _extracted_at, _deleted, _seq
                FROM (
                  SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
                    PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
                  FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
                )
              ) e
            ) x
          ) ranked
          WHERE _work_rank = 1
        ) s
        LEFT JOIN (
          SELECT *
          FROM (
            SELECT v."ID", v."_KEY_HASH", v."UPDATED", v._record_hash, v._valid_to, v._extracted_at,
              v._generation_id, v._first_generation_id, v._first_loaded_at,
              ROW_NUMBER() OVER (
                PARTITION BY v."ID", v."_KEY_HASH" ORDER BY v._valid_to DESC NULLS FIRST, v._extracted_at DESC
              ) AS _work_rank
            FROM "RAW"."ANALYTICS"."ORDERS" v
            JOIN (
              SELECT DISTINCT "ID", "_KEY_HASH"
              FROM (
                SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
                  PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
                FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
              )
            ) k
            ON v."ID" IS NOT DISTINCT FROM k."ID" AND v."_KEY_HASH" IS NOT DISTINCT FROM k."_KEY_HASH"
            WHERE v._is_current IS NOT NULL
          ) ranked
          WHERE _work_rank = 1
        ) t
        ON t."ID" IS NOT DISTINCT FROM s."ID" AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
        LEFT JOIN (
          SELECT DISTINCT v._record_hash AS _work_known
          FROM "RAW"."ANALYTICS"."ORDERS" v
          JOIN (
            SELECT DISTINCT "ID", "_KEY_HASH"
            FROM (
              SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
                PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
              FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
            )
          ) k
          ON v."ID" IS NOT DISTINCT FROM k."ID" AND v."_KEY_HASH" IS NOT DISTINCT FROM k."_KEY_HASH"
          WHERE COALESCE(v."_GENERATION_ID", -1) < 2
        ) h
        ON h._work_known = s._record_hash
        WHERE t._work_rank IS NULL
          OR NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 THEN FALSE
              WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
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

UPDATE "RAW"."ANALYTICS"."ORDERS" t
SET "_VALID_TO" = CASE
  WHEN t._is_current
    THEN COALESCE(
      s._work_replaced_at,
      CASE
        WHEN s._deleted IS NOT NULL
          AND NOT (
            COALESCE(
              COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
              AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
              FALSE
            )
            OR CASE
              WHEN s._work_era > 0 THEN FALSE
              WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
              ELSE FALSE
            END
          )
          THEN s._extracted_at
      END
    )
  ELSE t._valid_to
END,
  "_IS_CURRENT" = (
    CASE
      WHEN t._is_current
        THEN COALESCE(
          s._work_replaced_at,
          CASE
            WHEN s._deleted IS NOT NULL
              AND NOT (
                COALESCE(
                  COALESCE(t._valid_to, t._extracted_at) > s._extracted_at
                  AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                  FALSE
                )
                OR CASE
                  WHEN s._work_era > 0 THEN FALSE
                  WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                    THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
                  ELSE FALSE
                END
              )
              THEN s._extracted_at
          END
        )
      ELSE t._valid_to
    END
  ) IS NULL,
  "_EXTRACTED_AT" = CASE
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                      THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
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
        t._extracted_at > s._extracted_at AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ), FALSE
      )
      THEN s._extracted_at
    ELSE t._extracted_at
  END,
  "_GENERATION_ID" = CASE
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                      THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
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
  "_LOADED_AT" = CASE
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                      THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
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
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  END
FROM (
  SELECT l.*, r._work_replaced_at
  FROM (
    SELECT *
    FROM (
      SELECT "ID", "_KEY_HASH", "UPDATED", _deleted, _work_era,
        MAX(_extracted_at) OVER (PARTITION BY "ID", "_KEY_HASH") AS _extracted_at,
        ROW_NUMBER() OVER (
          PARTITION BY "ID", "_KEY_HASH"
          ORDER BY x._work_era DESC NULLS LAST, x."UPDATED" DESC NULLS LAST, x._extracted_at DESC NULLS LAST,
            x._seq DESC NULLS LAST
        ) AS _work_rank
      FROM (
        SELECT e.*,
          SUM(CASE WHEN (e._deleted IS NOT NULL AND (e."UPDATED" IS NULL)) THEN 1 ELSE 0 END) OVER (
            PARTITION BY "ID", "_KEY_HASH" ORDER BY _extracted_at, _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
          ) AS _work_era
        FROM (
          SELECT "ID", "_KEY_HASH", "UPDATED", _record_hash, _extracted_at, _deleted, _seq
          FROM (
            SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
              PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
            FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
          )
        ) e
      ) x
    ) ranked
    WHERE _work_rank = 1
  ) l
  LEFT JOIN (
    SELECT v."ID", v."_KEY_HASH", MIN(v._valid_from) AS _work_replaced_at
    FROM "RAW"."ANALYTICS"."ORDERS" v
    JOIN (
      SELECT DISTINCT "ID", "_KEY_HASH"
      FROM (
        SELECT "ID", "NOTE", "UPDATED", "_EXTRACTED_AT", PARSE_JSON("_META") AS "_META",
          PARSE_JSON("_EXTRA") AS "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_DELETED", "_SEQ"
        FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE"
      )
    ) k
    ON v."ID" IS NOT DISTINCT FROM k."ID" AND v."_KEY_HASH" IS NOT DISTINCT FROM k."_KEY_HASH"
    WHERE v._is_current IS NULL AND v._valid_from IS NOT NULL
    GROUP BY v."ID", v."_KEY_HASH"
  ) r
  ON r."ID" IS NOT DISTINCT FROM l."ID" AND r."_KEY_HASH" IS NOT DISTINCT FROM l."_KEY_HASH"
) s
WHERE t."ID" IS NOT DISTINCT FROM s."ID"
  AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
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
                    AND COALESCE(t._valid_to, t._extracted_at) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ),
                    FALSE
                  )
                  OR CASE
                    WHEN s._work_era > 0 THEN FALSE
                    WHEN t."UPDATED" IS DISTINCT FROM s."UPDATED"
                      THEN COALESCE(t."UPDATED" > s."UPDATED", s."UPDATED" IS NULL)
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

DELETE FROM "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE";

-- ==== Swap: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS" t WHERE t._is_current),
  (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS_TEMP" WHERE _is_current),
  (
    SELECT COUNT(*)
    FROM "RAW"."ANALYTICS"."ORDERS" t
    LEFT JOIN (SELECT "ID", "_KEY_HASH", TRUE AS _work_matched FROM "RAW"."ANALYTICS"."ORDERS_TEMP" WHERE _is_current) o
    ON t."ID" IS NOT DISTINCT FROM o."ID" AND t."_KEY_HASH" IS NOT DISTINCT FROM o."_KEY_HASH"
    WHERE o._work_matched IS NULL AND t._is_current
  );

-- ==== Swap ====

UPDATE "RAW"."ANALYTICS"."ORDERS" t
SET _generation_id = 2
FROM (SELECT * FROM "RAW"."ANALYTICS"."ORDERS_TEMP" WHERE _is_current) s
WHERE t._is_current
  AND t."ID" IS NOT DISTINCT FROM s."ID"
  AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
  AND t._record_hash = s._record_hash;

UPDATE "RAW"."ANALYTICS"."ORDERS"
SET _valid_to = GREATEST(_extracted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)),
  _is_current = FALSE,
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
WHERE _is_current AND COALESCE("_GENERATION_ID", -1) < 2;

INSERT INTO "RAW"."ANALYTICS"."ORDERS" (
  "ID", "NOTE", "UPDATED", "_GENERATION_ID", "_FIRST_GENERATION_ID", "_SYNC_ID", "_EXTRACTED_AT", "_LOADED_AT",
  "_FIRST_LOADED_AT", "_META", "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_VALID_FROM", "_VALID_TO", "_IS_CURRENT"
)
SELECT s."ID", s."NOTE", s."UPDATED", s."_GENERATION_ID",
  CASE WHEN t._work_open IS NOT NULL THEN t."_FIRST_GENERATION_ID" ELSE s."_FIRST_GENERATION_ID" END,
  s."_SYNC_ID",
  CASE
    WHEN t._valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ) THEN t._valid_to
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  END,
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  CASE
    WHEN t._work_open IS NOT NULL THEN t."_FIRST_LOADED_AT" ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  END,
  s."_META", s."_EXTRA", s."_KEY_HASH", s."_RECORD_HASH",
  CASE
    WHEN t._valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ) THEN t._valid_to
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  END,
  s."_VALID_TO", s."_IS_CURRENT"
FROM (SELECT * FROM "RAW"."ANALYTICS"."ORDERS_TEMP" WHERE _is_current) s
LEFT JOIN (
  SELECT "ID", "_KEY_HASH",
    MIN(_first_generation_id) AS _first_generation_id,
    MIN(_first_loaded_at) AS _first_loaded_at,
    MAX(_valid_to) AS _valid_to,
    COUNT(*) - COUNT(_valid_to) AS _work_open
  FROM "RAW"."ANALYTICS"."ORDERS"
  GROUP BY "ID", "_KEY_HASH"
) t
ON t."ID" IS NOT DISTINCT FROM s."ID" AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
WHERE COALESCE(t._work_open, 0) = 0;

-- ==== Swap after a change of key ====

INSERT OVERWRITE INTO "RAW"."ANALYTICS"."ORDERS" (
  "ID", "NOTE", "UPDATED", "_GENERATION_ID", "_FIRST_GENERATION_ID", "_SYNC_ID", "_EXTRACTED_AT", "_LOADED_AT",
  "_FIRST_LOADED_AT", "_META", "_EXTRA", "_KEY_HASH", "_RECORD_HASH", "_VALID_FROM", "_VALID_TO", "_IS_CURRENT"
)
SELECT s."ID", s."NOTE", s."UPDATED", s."_GENERATION_ID", s."_FIRST_GENERATION_ID", s."_SYNC_ID",
  s."_EXTRACTED_AT",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  s."_META", s."_EXTRA", s."_KEY_HASH", s."_RECORD_HASH", s."_VALID_FROM", s."_VALID_TO", s."_IS_CURRENT"
FROM "RAW"."ANALYTICS"."ORDERS_TEMP" s;

-- ==== Close the keys that a full read lacked: the shrink guard's measure ====

SELECT (
  SELECT COUNT(*)
  FROM "RAW"."ANALYTICS"."ORDERS"
  WHERE _is_current
    AND (
      _first_loaded_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
      OR _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
    )
),
  (
    SELECT COUNT(*)
    FROM "RAW"."ANALYTICS"."ORDERS"
    WHERE _is_current AND NOT _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  ),
  (
    SELECT COUNT(*)
    FROM "RAW"."ANALYTICS"."ORDERS"
    WHERE _is_current AND _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  );

-- ==== Close the keys that a full read lacked ====

UPDATE "RAW"."ANALYTICS"."ORDERS"
SET _valid_to = GREATEST(_extracted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)),
  _is_current = FALSE,
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
WHERE _is_current AND _extracted_at < CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ);

-- ==== Close the keys that a Retain lacked: the shrink guard's measure ====

SELECT (
  SELECT COUNT(*)
  FROM "RAW"."ANALYTICS"."ORDERS"
  WHERE _is_current AND (_first_generation_id < 2 OR COALESCE("_GENERATION_ID", -1) < 2)
),
  (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS" WHERE _is_current AND NOT COALESCE("_GENERATION_ID", -1) < 2),
  (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS" WHERE _is_current AND COALESCE("_GENERATION_ID", -1) < 2);

-- ==== Close the keys that a Retain lacked ====

UPDATE "RAW"."ANALYTICS"."ORDERS"
SET _valid_to = GREATEST(_extracted_at, CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)),
  _is_current = FALSE,
  _loaded_at = CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
WHERE _is_current AND COALESCE("_GENERATION_ID", -1) < 2;

-- ==== Drop old generations: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS" t WHERE TRUE),
  (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS" t WHERE NOT COALESCE("_GENERATION_ID", -1) < 2),
  (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS" t WHERE COALESCE("_GENERATION_ID", -1) < 2);

-- ==== Drop old generations ====

DELETE FROM "RAW"."ANALYTICS"."ORDERS" WHERE COALESCE("_GENERATION_ID", -1) < 2;

-- ==== Clear: the shrink guard's measure ====

SELECT (SELECT COUNT(*) FROM "RAW"."ANALYTICS"."ORDERS");

-- ==== Clear ====

DELETE FROM "RAW"."ANALYTICS"."ORDERS";

-- ==== Correct times that a wrong clock wrote ====

UPDATE "RAW"."ANALYTICS"."ORDERS"
SET _extracted_at = CASE
  WHEN _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
    THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  ELSE _extracted_at
END,
  _loaded_at = CASE
    WHEN _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
    ELSE _loaded_at
  END,
  _first_loaded_at = CASE
    WHEN _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
    ELSE _first_loaded_at
  END,
  _valid_from = CASE
    WHEN _valid_from > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
    ELSE _valid_from
  END,
  _valid_to = CASE
    WHEN _valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
      THEN CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
    ELSE _valid_to
  END
WHERE _extracted_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  OR _loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  OR _first_loaded_at > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  OR _valid_from > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  OR _valid_to > CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ);

-- ==== Describe the generations ====

SELECT _generation_id, COUNT(*), MIN("UPDATED"), MAX("UPDATED"), SUM("ID")
FROM (SELECT * FROM "RAW"."ANALYTICS"."ORDERS" WHERE _is_current) r
GROUP BY _generation_id
ORDER BY _generation_id NULLS FIRST;

SELECT *
FROM (
  SELECT _work_kind,
    COUNT(*) OVER (PARTITION BY _work_kind) AS _work_count,
    ROW_NUMBER() OVER (PARTITION BY _work_kind ORDER BY "ID") AS _work_rank,
    "ID"
  FROM (
    SELECT "ID",
      CASE
        WHEN _work_last >= 2 THEN 'found'
        WHEN _work_cursor < (SELECT MIN("UPDATED") FROM "RAW"."ANALYTICS"."ORDERS" WHERE _generation_id >= 2)
          THEN 'forgotten'
        ELSE 'missing'
      END AS _work_kind
    FROM (
      SELECT "ID",
        MAX(COALESCE(_generation_id, -1)) AS _work_last,
        MIN(COALESCE(_first_generation_id, -1)) AS _work_first,
        MIN(_first_loaded_at) AS _first_loaded_at,
        MAX("UPDATED") AS _work_cursor
      FROM "RAW"."ANALYTICS"."ORDERS"
      GROUP BY "ID"
    ) k
    WHERE _work_last < 2 OR (_work_first = 2 AND _first_loaded_at <= CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ))
  ) d
) n
WHERE _work_rank <= 10
ORDER BY _work_rank;

SELECT MIN("UPDATED"), MAX("UPDATED") FROM "RAW"."ANALYTICS"."ORDERS" WHERE _generation_id >= 2;

-- ==== Rename the table ====

DROP TABLE IF EXISTS "RAW"."ANALYTICS"."_CONNECTOR_1C168ADB00D2_STAGE";

ALTER TABLE "RAW"."ANALYTICS"."ORDERS" RENAME TO "RAW"."ANALYTICS"."SALES";
