-- ==== Add a temp table's rows, comparing the cursor as a time or a number ====

UPDATE "RAW"."ANALYTICS"."ORDERS" t
SET "ID" = s."ID", "NOTE" = s."NOTE", "UPDATED" = s."UPDATED", "_GENERATION_ID" = s."_GENERATION_ID",
  "_SYNC_ID" = s."_SYNC_ID", "_EXTRACTED_AT" = s."_EXTRACTED_AT",
  "_LOADED_AT" = CASE
    WHEN (
      t._loaded_at IS NOT NULL
      AND MD5(t."NOTE") IS NOT DISTINCT FROM MD5(s."NOTE")
      AND t."UPDATED" IS NOT DISTINCT FROM s."UPDATED"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ)
  END,
  "_META" = s."_META", "_EXTRA" = s."_EXTRA", "_KEY_HASH" = s."_KEY_HASH"
FROM "RAW"."ANALYTICS"."ORDERS_TEMP" s
WHERE t."ID" IS NOT DISTINCT FROM s."ID"
  AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
  AND NOT CASE
    WHEN FALSE OR COALESCE(t._generation_id < s._generation_id, TRUE)
      THEN COALESCE(
        t._extracted_at > s._extracted_at AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ), FALSE
      )
    WHEN CASE
      WHEN TRY_CAST(
        CASE
          WHEN REGEXP_LIKE(
            COLLATE(t."NOTE", ''),
            '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
          )
            THEN t."NOTE"
        END AS TIMESTAMP_TZ
      ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ)
        THEN TRY_CAST(
          CASE
            WHEN REGEXP_LIKE(
              COLLATE(t."NOTE", ''),
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN t."NOTE"
          END AS TIMESTAMP_TZ
        )
    END <> CASE
      WHEN TRY_CAST(
        CASE
          WHEN REGEXP_LIKE(
            COLLATE(s."NOTE", ''),
            '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
          )
            THEN s."NOTE"
        END AS TIMESTAMP_TZ
      ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ)
        THEN TRY_CAST(
          CASE
            WHEN REGEXP_LIKE(
              COLLATE(s."NOTE", ''),
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN s."NOTE"
          END AS TIMESTAMP_TZ
        )
    END
      THEN CASE
        WHEN TRY_CAST(
          CASE
            WHEN REGEXP_LIKE(
              COLLATE(t."NOTE", ''),
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN t."NOTE"
          END AS TIMESTAMP_TZ
        ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ)
          THEN TRY_CAST(
            CASE
              WHEN REGEXP_LIKE(
                COLLATE(t."NOTE", ''),
                '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
              )
                THEN t."NOTE"
            END AS TIMESTAMP_TZ
          )
      END > CASE
        WHEN TRY_CAST(
          CASE
            WHEN REGEXP_LIKE(
              COLLATE(s."NOTE", ''),
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN s."NOTE"
          END AS TIMESTAMP_TZ
        ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ)
          THEN TRY_CAST(
            CASE
              WHEN REGEXP_LIKE(
                COLLATE(s."NOTE", ''),
                '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
              )
                THEN s."NOTE"
            END AS TIMESTAMP_TZ
          )
      END
    WHEN TRY_CAST(
      CASE WHEN REGEXP_LIKE(COLLATE(t."NOTE", ''), '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN t."NOTE" END AS NUMBER(38,9)
    ) <> TRY_CAST(
      CASE WHEN REGEXP_LIKE(COLLATE(s."NOTE", ''), '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN s."NOTE" END AS NUMBER(38,9)
    )
      THEN TRY_CAST(
        CASE WHEN REGEXP_LIKE(COLLATE(t."NOTE", ''), '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN t."NOTE" END AS NUMBER(38,9)
      ) > TRY_CAST(
        CASE WHEN REGEXP_LIKE(COLLATE(s."NOTE", ''), '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN s."NOTE" END AS NUMBER(38,9)
      )
    ELSE COALESCE(
      t._extracted_at > s._extracted_at AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP_TZ), FALSE
    )
  END
  AND (
    NOT (
      t._loaded_at IS NOT NULL
      AND MD5(t."NOTE") IS NOT DISTINCT FROM MD5(s."NOTE")
      AND t."UPDATED" IS NOT DISTINCT FROM s."UPDATED"
      AND t._meta IS NOT DISTINCT FROM s._meta
      AND t._extra IS NOT DISTINCT FROM s._extra
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "RAW"."ANALYTICS"."ORDERS" (
  "ID", "NOTE", "UPDATED", "_GENERATION_ID", "_FIRST_GENERATION_ID", "_SYNC_ID", "_EXTRACTED_AT", "_LOADED_AT",
  "_FIRST_LOADED_AT", "_META", "_EXTRA", "_KEY_HASH"
)
SELECT s."ID", s."NOTE", s."UPDATED", s."_GENERATION_ID", s."_FIRST_GENERATION_ID", s."_SYNC_ID",
  s."_EXTRACTED_AT",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP_TZ),
  s."_META", s."_EXTRA", s."_KEY_HASH"
FROM "RAW"."ANALYTICS"."ORDERS_TEMP" s
LEFT JOIN (SELECT "ID", "_KEY_HASH", TRUE AS _work_matched FROM "RAW"."ANALYTICS"."ORDERS") o
ON s."ID" IS NOT DISTINCT FROM o."ID" AND s."_KEY_HASH" IS NOT DISTINCT FROM o."_KEY_HASH"
WHERE o._work_matched IS NULL;

UPDATE "RAW"."ANALYTICS"."ORDERS" t
SET _generation_id = s._generation_id
FROM "RAW"."ANALYTICS"."ORDERS_TEMP" s
WHERE t."ID" IS NOT DISTINCT FROM s."ID"
  AND t."_KEY_HASH" IS NOT DISTINCT FROM s."_KEY_HASH"
  AND COALESCE(t._generation_id < s._generation_id, TRUE);
