-- What a shard and a proxy have in common, so that the same SQL runs on both. Each of them goes on
-- to define describe, stored, add, remove, info, ask and list: shard.sql in C, and proxy.sql as
-- calls to the shards. The C code fills these types by position.
\echo Use CREATE EXTENSION to load this file. \quit

CREATE TYPE pivotdb.match AS (
    name text, distance float8, label text, kind text, view int, view_name text, query_view int,
    descriptors jsonb, name_bytes bytea);

CREATE TYPE pivotdb.object AS (
    name text, label text, tags text[], kind text, views int, name_bytes bytea);

CREATE TYPE pivotdb.shard_info AS (
    shard int, shards int, fingerprint text, photo_objects bigint, mesh_objects bigint,
    views bigint, descriptors text, frame text, selection text, pivots int, sources boolean,
    file text, file_bytes bigint);

CREATE TYPE pivotdb.options AS (
    k int, radius float8, measure text, weights text, kind text, label text, tags text[],
    labelled boolean, by_view boolean, pivots_only boolean, brief boolean, scan boolean,
    rerank boolean, adaptive text, adaptive_depth int, adaptive_power float8);

-- One row from each shard, also from one that found nothing.
CREATE TYPE pivotdb.answer AS (shard int, shards int, fingerprint text, matches bytea);

CREATE FUNCTION pivotdb.hash(name text) RETURNS int
    AS 'MODULE_PATHNAME', 'pivotdb_hash' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION pivotdb.without_sources(description bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_without_sources' LANGUAGE c IMMUTABLE;

CREATE FUNCTION pivotdb.describe(file bytea, name text DEFAULT '') RETURNS bytea
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pivotdb.describe(ARRAY[file], ARRAY[name]);
END $$;

-- Fails unless the answers are of every shard of one collection, and their distances compare.
CREATE FUNCTION pivotdb.merge(answers pivotdb.answer[], k int) RETURNS SETOF pivotdb.match
    AS 'MODULE_PATHNAME', 'pivotdb_merge' LANGUAGE c IMMUTABLE ROWS 10;

CREATE FUNCTION pivotdb.search(
    query bytea, k int DEFAULT NULL, radius float8 DEFAULT NULL, measure text DEFAULT NULL,
    weights text DEFAULT NULL, kind text DEFAULT NULL, label text DEFAULT NULL,
    tags text[] DEFAULT NULL, labelled boolean DEFAULT false, by_view boolean DEFAULT false,
    pivots_only boolean DEFAULT false, brief boolean DEFAULT false, scan boolean DEFAULT false,
    rerank boolean DEFAULT false, adaptive text DEFAULT NULL, adaptive_depth int DEFAULT NULL,
    adaptive_power float8 DEFAULT NULL)
RETURNS SETOF pivotdb.match ROWS 10 LANGUAGE plpgsql AS $$
DECLARE
    most int := coalesce(k, CASE WHEN radius IS NULL THEN 10 END);
    options pivotdb.options := ROW(most, radius, measure, weights, kind, label, tags, labelled,
        by_view, pivots_only, brief, scan, rerank, adaptive, adaptive_depth, adaptive_power);
BEGIN
    RETURN QUERY SELECT * FROM pivotdb.merge(
        ARRAY(SELECT pivotdb.ask(pivotdb.without_sources(query), options)), most);
END $$;

CREATE FUNCTION pivotdb.objects(prefix text DEFAULT NULL) RETURNS SETOF pivotdb.object
LANGUAGE plpgsql AS $$
BEGIN
    -- With no matches, the merge only checks the shards.
    PERFORM pivotdb.merge(
        ARRAY(SELECT (shard, shards, fingerprint, NULL)::pivotdb.answer FROM pivotdb.info()), NULL);
    RETURN QUERY SELECT * FROM pivotdb.list(prefix) ORDER BY name_bytes;
END $$;
