-- ==== Add a temp table's rows, comparing the cursor as a time or a number ====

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
    )
      THEN t._loaded_at
    ELSE CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE)
  END,
  "_meta" = s."_meta", "_extra" = s."_extra", "_key_hash" = s."_key_hash"
FROM "orders_temp" s
WHERE t."id" IS NOT DISTINCT FROM s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND NOT CASE
    WHEN FALSE OR COALESCE(t._generation_id < s._generation_id, TRUE)
      THEN COALESCE(
        t._extracted_at > s._extracted_at
        AND t._extracted_at <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE),
        FALSE
      )
    WHEN CASE
      WHEN TRY_CAST(
        CASE
          WHEN regexp_full_match(
            t."note",
            '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
          )
            THEN t."note"
        END AS TIMESTAMP WITH TIME ZONE
      ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
        THEN TRY_CAST(
          CASE
            WHEN regexp_full_match(
              t."note",
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN t."note"
          END AS TIMESTAMP WITH TIME ZONE
        )
    END <> CASE
      WHEN TRY_CAST(
        CASE
          WHEN regexp_full_match(
            s."note",
            '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
          )
            THEN s."note"
        END AS TIMESTAMP WITH TIME ZONE
      ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
        THEN TRY_CAST(
          CASE
            WHEN regexp_full_match(
              s."note",
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN s."note"
          END AS TIMESTAMP WITH TIME ZONE
        )
    END
      THEN CASE
        WHEN TRY_CAST(
          CASE
            WHEN regexp_full_match(
              t."note",
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN t."note"
          END AS TIMESTAMP WITH TIME ZONE
        ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
          THEN TRY_CAST(
            CASE
              WHEN regexp_full_match(
                t."note",
                '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
              )
                THEN t."note"
            END AS TIMESTAMP WITH TIME ZONE
          )
      END > CASE
        WHEN TRY_CAST(
          CASE
            WHEN regexp_full_match(
              s."note",
              '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
            )
              THEN s."note"
          END AS TIMESTAMP WITH TIME ZONE
        ) <= CAST('2026-03-01T12:05:00.000Z' AS TIMESTAMP WITH TIME ZONE)
          THEN TRY_CAST(
            CASE
              WHEN regexp_full_match(
                s."note",
                '([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|[12][0-9](0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?'
              )
                THEN s."note"
            END AS TIMESTAMP WITH TIME ZONE
          )
      END
    WHEN TRY_CAST(
      CASE WHEN regexp_full_match(t."note", '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN t."note" END AS DECIMAL(38,9)
    ) <> TRY_CAST(
      CASE WHEN regexp_full_match(s."note", '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN s."note" END AS DECIMAL(38,9)
    )
      THEN TRY_CAST(
        CASE WHEN regexp_full_match(t."note", '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN t."note" END AS DECIMAL(38,9)
      ) > TRY_CAST(
        CASE WHEN regexp_full_match(s."note", '-?[0-9]{1,29}([.][0-9]{1,9})?') THEN s."note" END AS DECIMAL(38,9)
      )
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
    )
      OR t._generation_id IS DISTINCT FROM s._generation_id
  );

INSERT INTO "orders" (
  "id", "note", "updated", "_generation_id", "_first_generation_id", "_sync_id", "_extracted_at", "_loaded_at",
  "_first_loaded_at", "_meta", "_extra", "_key_hash"
)
SELECT s."id", s."note", s."updated", s."_generation_id", s."_first_generation_id", s."_sync_id",
  s."_extracted_at",
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  CAST('2026-03-01T12:00:00.000Z' AS TIMESTAMP WITH TIME ZONE),
  s."_meta", s."_extra", s."_key_hash"
FROM "orders_temp" s
LEFT JOIN (SELECT "id", "_key_hash", TRUE AS _work_matched FROM "orders") o
ON s."id" IS NOT DISTINCT FROM o."id" AND s."_key_hash" IS NOT DISTINCT FROM o."_key_hash"
WHERE o._work_matched IS NULL;

UPDATE "orders" t
SET _generation_id = s._generation_id
FROM "orders_temp" s
WHERE t."id" IS NOT DISTINCT FROM s."id"
  AND t."_key_hash" IS NOT DISTINCT FROM s."_key_hash"
  AND COALESCE(t._generation_id < s._generation_id, TRUE);
