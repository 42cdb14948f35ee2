-- The extension pivotdb_proxy: these functions call their namesakes on the shards that the foreign
-- server "pivotdb" lists. Those that users call run as the extension's owner, so that one user
-- mapping serves all and the proxy's own grants decide who may write.

-- PL/Proxy would send an array as hexadecimal text, and sends one bytea as it is.
CREATE FUNCTION pivotdb.describe_packed(packed bytea, names text[], purpose text) RETURNS bytea
LANGUAGE plproxy AS $$
    CLUSTER 'pivotdb'; RUN ON ANY; SELECT pivotdb.describe(pivotdb.unpack(packed), names, purpose);
$$;

CREATE FUNCTION pivotdb.describe(files bytea[], names text[] DEFAULT NULL, purpose text DEFAULT NULL)
RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    RETURN pivotdb.describe_packed(array_send(files), names, purpose);
END $$;

CREATE FUNCTION pivotdb.describe_text(words text) RETURNS bytea
LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON ANY; $$;

CREATE FUNCTION pivotdb.reindex(
    descriptors text DEFAULT NULL, frame text DEFAULT NULL, selection text DEFAULT NULL,
    pivots int DEFAULT NULL, model text DEFAULT NULL) RETURNS SETOF int
LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON ALL; $$;

-- The outcome that the last of the changes would have.
CREATE FUNCTION pivotdb.try(name text, changes bytea) RETURNS int
LANGUAGE plproxy AS $$
    CLUSTER 'pivotdb'; RUN ON pivotdb.hash(name); SELECT pivotdb.apply(changes, false);
$$;

CREATE FUNCTION pivotdb.load(name text, view int, changes bytea) RETURNS bytea
LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON pivotdb.hash(name); $$;

-- The radius travels as text, and needs all its digits.
CREATE FUNCTION pivotdb.ask(query bytea, options pivotdb.options, changes bytea)
RETURNS SETOF pivotdb.answer ROWS 4 SET extra_float_digits = 1
LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON ALL; $$;

CREATE FUNCTION pivotdb.candidates(query bytea, filters pivotdb.filters, changes bytea)
RETURNS SETOF pivotdb.answer ROWS 4 LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON ALL; $$;

CREATE FUNCTION pivotdb.scores(options pivotdb.options, changes bytea) RETURNS pivotdb.evaluation
LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON 0; $$;

CREATE FUNCTION pivotdb.list(prefix text, filters pivotdb.filters, changes bytea)
RETURNS SETOF pivotdb.object LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON ALL; $$;

CREATE FUNCTION pivotdb.facts(changes bytea) RETURNS SETOF pivotdb.shard_info
LANGUAGE plproxy AS $$ CLUSTER 'pivotdb'; RUN ON ALL; $$;

CREATE FUNCTION pivotdb.info() RETURNS SETOF pivotdb.shard_info LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT * FROM pivotdb.facts(pivotdb.unsent());
END $$;

REVOKE ALL ON FUNCTION pivotdb.reindex, pivotdb.describe_packed, pivotdb.unsent, pivotdb.try,
    pivotdb.load, pivotdb.ask, pivotdb.candidates, pivotdb.scores, pivotdb.list, pivotdb.facts
    FROM PUBLIC;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'describe(bytea[], text[], text)', 'describe_text', 'reindex', 'add', 'remove', 'update',
        'rename', 'remove_view', 'stored', 'search', 'identify', 'objects', 'evaluate', 'info']
    LOOP
        EXECUTE format(
            'ALTER FUNCTION pivotdb.%s SECURITY DEFINER SET search_path = pg_catalog, pg_temp', name);
    END LOOP;
END $$;

