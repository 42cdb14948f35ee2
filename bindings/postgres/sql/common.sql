-- What a shard and a proxy have in common, so that the same SQL runs on both. Each of them goes on
-- to define describe, describe_text and reindex, and the inner functions ask, candidates, scores,
-- load, list and facts: shard.sql in C, and proxy.sql as calls to the shards. The C code fills these
-- types by position.

CREATE TYPE pivotdb.match AS (
    name text, distance float8, label text, kind text, view int, view_name text, query_view int,
    descriptors jsonb, name_bytes bytea, metadata jsonb, dimensions float8[], exact boolean,
    part int, part_copies int, part_centre float8[]);

CREATE TYPE pivotdb.candidate AS (
    name text, confidence float8, is_match boolean, label text, kind text, metadata jsonb, view int,
    view_name text, query_view int, inliers int, outline float8[], name_bytes bytea);

CREATE TYPE pivotdb.object AS (
    name text, label text, tags text[], kind text, views int, name_bytes bytea, metadata jsonb,
    dimensions float8[]);

CREATE TYPE pivotdb.shard_info AS (
    shard int, shards int, fingerprint text, photo_objects bigint, mesh_objects bigint,
    views bigint, descriptors text, frame text, selection text, pivots int, sources boolean,
    file text, file_bytes bigint, vector_objects bigint, vectors text, model text);

CREATE TYPE pivotdb.evaluation AS (
    queries bigint, nn float8, first_tier float8, second_tier float8, e_measure float8,
    dcg float8, ap11 float8);

-- Each column of these two is set, by its name, through the library's table of query options.
CREATE TYPE pivotdb.options AS (
    k int, radius float8, measure text, weights text, kind text, label text, tags text[],
    labelled boolean, by_view boolean, pivots_only boolean, brief boolean, scan boolean,
    rerank boolean, adaptive text, adaptive_depth int, adaptive_power float8, "where" text,
    recall float8, parts boolean, same_size boolean);

CREATE TYPE pivotdb.filters AS (
    k int, "where" text, kind text, label text, tags text[], labelled boolean);

-- One row from each shard, also from one that found nothing.
CREATE TYPE pivotdb.answer AS (shard int, shards int, fingerprint text, matches bytea);

CREATE FUNCTION pivotdb.hash(name text) RETURNS int
    AS 'MODULE_PATHNAME', 'pivotdb_hash' LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- Descriptions

CREATE FUNCTION pivotdb.without_sources(description bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_without_sources' LANGUAGE c IMMUTABLE;

CREATE FUNCTION pivotdb.is_description(bytes bytea) RETURNS boolean
    AS 'MODULE_PATHNAME', 'pivotdb_is_description' LANGUAGE c IMMUTABLE;

-- real[], int[] and numeric[] all become float8[] by themselves.
CREATE FUNCTION pivotdb.npy(vectors float8[]) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_npy' LANGUAGE c IMMUTABLE;

CREATE FUNCTION pivotdb.vectors(description bytea, name text DEFAULT NULL) RETURNS real[]
    AS 'MODULE_PATHNAME', 'pivotdb_vectors' LANGUAGE c IMMUTABLE;

CREATE FUNCTION pivotdb.describe(file bytea, name text DEFAULT '', purpose text DEFAULT NULL)
RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    RETURN pivotdb.describe(ARRAY[file], ARRAY[name], purpose);
END $$;

CREATE FUNCTION pivotdb.describe(vectors float8[], name text DEFAULT '')
RETURNS bytea AS 'MODULE_PATHNAME', 'pivotdb_describe_vectors' LANGUAGE c;

CREATE FUNCTION pivotdb.pass_purpose(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'pivotdb_pass_purpose' LANGUAGE c STRICT;

-- Writing

CREATE FUNCTION pivotdb.add(
    name text, description bytea, label text DEFAULT NULL, tags text[] DEFAULT NULL,
    mode text DEFAULT 'new', metadata jsonb DEFAULT NULL) RETURNS text
    AS 'MODULE_PATHNAME', 'pivotdb_add' LANGUAGE c;

CREATE FUNCTION pivotdb.remove(name text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'pivotdb_remove' LANGUAGE c;

CREATE FUNCTION pivotdb.update(
    name text, label text DEFAULT NULL, tags text[] DEFAULT NULL, metadata jsonb DEFAULT NULL)
RETURNS void AS 'MODULE_PATHNAME', 'pivotdb_update' LANGUAGE c;

CREATE FUNCTION pivotdb.rename(name text, new_name text) RETURNS void
    AS 'MODULE_PATHNAME', 'pivotdb_rename' LANGUAGE c;

CREATE FUNCTION pivotdb.remove_view(name text, view int) RETURNS void
    AS 'MODULE_PATHNAME', 'pivotdb_remove_view' LANGUAGE c;

-- On a proxy, the transaction's changes, which each read takes to the shards. NULL on a shard.
CREATE FUNCTION pivotdb.unsent(name text DEFAULT NULL) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pivotdb_unsent' LANGUAGE c;

REVOKE ALL ON FUNCTION pivotdb.add, pivotdb.remove, pivotdb.update, pivotdb.rename,
    pivotdb.remove_view FROM PUBLIC;

-- Reading

-- Both fail unless the answers are of every shard of one collection, and their distances compare.
CREATE FUNCTION pivotdb.merge(answers pivotdb.answer[], k int) RETURNS SETOF pivotdb.match
    AS 'MODULE_PATHNAME', 'pivotdb_merge' LANGUAGE c IMMUTABLE ROWS 10;

CREATE FUNCTION pivotdb.merge_candidates(answers pivotdb.answer[], k int)
RETURNS SETOF pivotdb.candidate
    AS 'MODULE_PATHNAME', 'pivotdb_merge_candidates' LANGUAGE c IMMUTABLE ROWS 5;

CREATE FUNCTION pivotdb.stored(name text, view int DEFAULT NULL) RETURNS bytea
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pivotdb.load(name, view, pivotdb.unsent(name));
END $$;

CREATE FUNCTION pivotdb.search(
    query bytea, k int DEFAULT NULL, radius float8 DEFAULT NULL, measure text DEFAULT NULL,
    weights text DEFAULT NULL, kind text DEFAULT NULL, label text DEFAULT NULL,
    tags text[] DEFAULT NULL, labelled boolean DEFAULT false, by_view boolean DEFAULT false,
    pivots_only boolean DEFAULT false, brief boolean DEFAULT false, scan boolean DEFAULT false,
    rerank boolean DEFAULT false, adaptive text DEFAULT NULL, adaptive_depth int DEFAULT NULL,
    adaptive_power float8 DEFAULT NULL, "where" text DEFAULT NULL, recall float8 DEFAULT NULL,
    parts boolean DEFAULT false, same_size boolean DEFAULT false)
RETURNS SETOF pivotdb.match ROWS 10 SUPPORT pivotdb.pass_purpose LANGUAGE plpgsql AS $$
DECLARE
    most int := coalesce(k, CASE WHEN radius IS NULL THEN 10 END);
    options pivotdb.options := ROW(most, radius, measure, weights, kind, label, tags, labelled,
        by_view, pivots_only, brief, scan, rerank, adaptive, adaptive_depth, adaptive_power,
        "where", recall, parts, same_size);
BEGIN
    RETURN QUERY SELECT * FROM pivotdb.merge(
        ARRAY(SELECT pivotdb.ask(pivotdb.without_sources(query), options, pivotdb.unsent())), most);
END $$;

CREATE FUNCTION pivotdb.identify(
    picture bytea, k int DEFAULT NULL, "where" text DEFAULT NULL, kind text DEFAULT NULL,
    label text DEFAULT NULL, tags text[] DEFAULT NULL, labelled boolean DEFAULT false)
RETURNS SETOF pivotdb.candidate ROWS 5 SUPPORT pivotdb.pass_purpose LANGUAGE plpgsql AS $$
DECLARE
    filters pivotdb.filters := ROW(k, "where", kind, label, tags, labelled);
    query bytea := CASE WHEN pivotdb.is_description(picture) THEN pivotdb.without_sources(picture)
                        ELSE pivotdb.describe(picture, '', 'identify') END;
BEGIN
    RETURN QUERY SELECT * FROM pivotdb.merge_candidates(
        ARRAY(SELECT pivotdb.candidates(query, filters, pivotdb.unsent())), k);
END $$;

CREATE FUNCTION pivotdb.objects(
    prefix text DEFAULT NULL, "where" text DEFAULT NULL, kind text DEFAULT NULL,
    label text DEFAULT NULL, tags text[] DEFAULT NULL, labelled boolean DEFAULT false)
RETURNS SETOF pivotdb.object LANGUAGE plpgsql AS $$
DECLARE
    filters pivotdb.filters := ROW(NULL, "where", kind, label, tags, labelled);
BEGIN
    -- With no matches, the merge only checks the shards.
    PERFORM pivotdb.merge(ARRAY(
        SELECT (shard, shards, fingerprint, NULL)::pivotdb.answer FROM pivotdb.facts(NULL)), NULL);
    RETURN QUERY SELECT * FROM pivotdb.list(prefix, filters, pivotdb.unsent()) ORDER BY name_bytes;
END $$;

CREATE FUNCTION pivotdb.evaluate(
    measure text DEFAULT NULL, weights text DEFAULT NULL, "where" text DEFAULT NULL,
    kind text DEFAULT NULL, label text DEFAULT NULL, tags text[] DEFAULT NULL,
    by_view boolean DEFAULT false, pivots_only boolean DEFAULT false, rerank boolean DEFAULT false,
    adaptive text DEFAULT NULL, adaptive_depth int DEFAULT NULL, adaptive_power float8 DEFAULT NULL)
RETURNS SETOF pivotdb.evaluation ROWS 1 LANGUAGE plpgsql AS $$
DECLARE
    options pivotdb.options := ROW(NULL, NULL, measure, weights, kind, label, tags, NULL, by_view,
        pivots_only, NULL, NULL, rerank, adaptive, adaptive_depth, adaptive_power, "where", NULL,
        NULL, NULL);
BEGIN
    RETURN QUERY SELECT * FROM pivotdb.scores(options, pivotdb.unsent());
END $$;

