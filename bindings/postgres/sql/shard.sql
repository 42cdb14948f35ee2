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

CREATE FUNCTION pivotdb.create_file(
    descriptors text, frame text, selection text, pivots int, sources boolean) RETURNS void
    AS 'MODULE_PATHNAME', 'pivotdb_create_file' LANGUAGE c;

CREATE FUNCTION pivotdb.create(
    shard int DEFAULT 0, shards int DEFAULT 1, descriptors text DEFAULT NULL,
    frame text DEFAULT NULL, selection text DEFAULT NULL, pivots int DEFAULT NULL,
    sources boolean DEFAULT true) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO pivotdb.shard (number, count) VALUES (shard, shards);
    SELECT pivotdb.create_file(descriptors, frame, selection, pivots, sources);
$$;

CREATE FUNCTION pivotdb.describe(files bytea[], names text[] DEFAULT NULL) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_describe' LANGUAGE c;

CREATE FUNCTION pivotdb.stored(name text, view int DEFAULT NULL) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_stored' LANGUAGE c;

CREATE FUNCTION pivotdb.add(
    name text, description bytea, label text DEFAULT NULL, tags text[] DEFAULT NULL,
    mode text DEFAULT 'new') RETURNS text
    AS 'MODULE_PATHNAME', 'pivotdb_add' LANGUAGE c;

CREATE FUNCTION pivotdb.remove(name text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'pivotdb_remove' LANGUAGE c;

CREATE FUNCTION pivotdb.info() RETURNS pivotdb.shard_info
    AS 'MODULE_PATHNAME', 'pivotdb_info' LANGUAGE c;

CREATE FUNCTION pivotdb.ask(query bytea, options pivotdb.options) RETURNS pivotdb.answer
    AS 'MODULE_PATHNAME', 'pivotdb_ask' LANGUAGE c;

CREATE FUNCTION pivotdb.list(prefix text) RETURNS SETOF pivotdb.object
    AS 'MODULE_PATHNAME', 'pivotdb_list' LANGUAGE c;

REVOKE ALL ON FUNCTION pivotdb.create, pivotdb.create_file, pivotdb.add, pivotdb.remove FROM PUBLIC;
