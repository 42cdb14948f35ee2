-- The functions of a shard. `changes` are those of a proxy's transaction; each needs the grant of
-- the function that made it.

CREATE FUNCTION pivotdb.create_file(
    descriptors text, frame text, selection text, pivots int, model text, sources boolean,
    vectors text) RETURNS void
    AS 'MODULE_PATHNAME', 'pivotdb_create_file' LANGUAGE c;

CREATE FUNCTION pivotdb.create(
    shard int DEFAULT 0, shards int DEFAULT 1, descriptors text DEFAULT NULL,
    frame text DEFAULT NULL, selection text DEFAULT NULL, pivots int DEFAULT NULL,
    sources boolean DEFAULT true, vectors text DEFAULT NULL, model text DEFAULT NULL) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO pivotdb.shard (number, count) VALUES (shard, shards);
    SELECT pivotdb.create_file(descriptors, frame, selection, pivots, model, sources, vectors);
$$;

CREATE FUNCTION pivotdb.reindex(
    descriptors text DEFAULT NULL, frame text DEFAULT NULL, selection text DEFAULT NULL,
    pivots int DEFAULT NULL, model text DEFAULT NULL) RETURNS int
    AS 'MODULE_PATHNAME', 'pivotdb_reindex' LANGUAGE c;

CREATE FUNCTION pivotdb.describe(files bytea[], names text[] DEFAULT NULL, purpose text DEFAULT NULL)
RETURNS bytea AS 'MODULE_PATHNAME', 'pivotdb_describe' LANGUAGE c;

CREATE FUNCTION pivotdb.describe_text(words text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_describe_text' LANGUAGE c;

-- The inverse of array_send.
CREATE FUNCTION pivotdb.unpack(packed bytea) RETURNS bytea[]
    AS 'MODULE_PATHNAME', 'pivotdb_unpack' LANGUAGE c STRICT;

CREATE FUNCTION pivotdb.apply(changes bytea, keep boolean) RETURNS int
    AS 'MODULE_PATHNAME', 'pivotdb_apply' LANGUAGE c;

CREATE FUNCTION pivotdb.load(name text, view int, changes bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_load' LANGUAGE c;

CREATE FUNCTION pivotdb.ask(query bytea, options pivotdb.options, changes bytea)
RETURNS pivotdb.answer AS 'MODULE_PATHNAME', 'pivotdb_ask' LANGUAGE c;

CREATE FUNCTION pivotdb.candidates(query bytea, filters pivotdb.filters, changes bytea)
RETURNS pivotdb.answer AS 'MODULE_PATHNAME', 'pivotdb_candidates' LANGUAGE c;

CREATE FUNCTION pivotdb.scores(options pivotdb.options, changes bytea) RETURNS pivotdb.evaluation
    AS 'MODULE_PATHNAME', 'pivotdb_scores' LANGUAGE c;

CREATE FUNCTION pivotdb.list(prefix text, filters pivotdb.filters, changes bytea)
RETURNS SETOF pivotdb.object AS 'MODULE_PATHNAME', 'pivotdb_list' LANGUAGE c;

CREATE FUNCTION pivotdb.facts(changes bytea) RETURNS pivotdb.shard_info
    AS 'MODULE_PATHNAME', 'pivotdb_info' LANGUAGE c;

CREATE FUNCTION pivotdb.info() RETURNS pivotdb.shard_info
LANGUAGE sql AS 'SELECT pivotdb.facts(NULL)';

REVOKE ALL ON FUNCTION pivotdb.create, pivotdb.create_file, pivotdb.reindex FROM PUBLIC;

