-- The extension pivotdb: one shard, in a file that belongs to this database.

-- At most one row. `id` is part of the file's name. `timeline` is the server's when the file was
-- last known to be current: promotion and point-in-time recovery start a new one.
CREATE TABLE pivotdb.shard (
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    number int NOT NULL,
    count int NOT NULL,
    timeline int NOT NULL
        DEFAULT ('x' || left(pg_walfile_name(pg_current_wal_insert_lsn()), 8))::bit(32)::int,
    CONSTRAINT shards_are_a_power_of_two CHECK (count > 0 AND count & (count - 1) = 0),
    CONSTRAINT shards_count_from_zero CHECK (number >= 0 AND number < count));
CREATE UNIQUE INDEX one_shard_in_a_database ON pivotdb.shard ((true));
SELECT pg_extension_config_dump('pivotdb.shard', '');
GRANT SELECT ON pivotdb.shard TO PUBLIC;
