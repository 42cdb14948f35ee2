-- The extension pivotdb_proxy: each function calls its namesake on the shards that the foreign
-- server "pivotdb" lists. They run as the extension's owner, so that one user mapping serves all
-- and the proxy's own grants decide who may write.

-- pivotdb.hash, after a check that the session may write. The shard cannot see this session's
-- transaction block.
CREATE FUNCTION pivotdb.route_write(name text) RETURNS int
    AS 'MODULE_PATHNAME', 'pivotdb_route_write' LANGUAGE c;

CREATE FUNCTION pivotdb.describe(files bytea[], names text[] DEFAULT NULL) RETURNS bytea
LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CLUSTER 'pivotdb'; RUN ON ANY;
$$;

CREATE FUNCTION pivotdb.stored(name text, view int DEFAULT NULL) RETURNS bytea
LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CLUSTER 'pivotdb'; RUN ON pivotdb.hash(name);
$$;

CREATE FUNCTION pivotdb.add(
    name text, description bytea, label text DEFAULT NULL, tags text[] DEFAULT NULL,
    mode text DEFAULT 'new') RETURNS text
LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CLUSTER 'pivotdb'; RUN ON pivotdb.route_write(name);
$$;

CREATE FUNCTION pivotdb.remove(name text) RETURNS boolean
LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CLUSTER 'pivotdb'; RUN ON pivotdb.route_write(name);
$$;

CREATE FUNCTION pivotdb.info() RETURNS SETOF pivotdb.shard_info
LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CLUSTER 'pivotdb'; RUN ON ALL;
$$;

-- The radius travels as text, and needs all its digits.
CREATE FUNCTION pivotdb.ask(query bytea, options pivotdb.options) RETURNS SETOF pivotdb.answer
ROWS 4 LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET extra_float_digits = 1 AS $$
    CLUSTER 'pivotdb'; RUN ON ALL;
$$;

CREATE FUNCTION pivotdb.list(prefix text) RETURNS SETOF pivotdb.object
LANGUAGE plproxy SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    CLUSTER 'pivotdb'; RUN ON ALL;
$$;

REVOKE ALL ON FUNCTION pivotdb.add, pivotdb.remove FROM PUBLIC;
