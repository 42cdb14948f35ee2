-- ALTER EXTENSION ... UPDATE drops the extension's functions and types, and defines them anew. The
-- grants that were made on the functions are noted here, and made again by update-end.sql.
DO $$
DECLARE
    members oid[] := ARRAY(
        SELECT objid FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid
        WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
            AND extname IN ('pivotdb', 'pivotdb_proxy'));
BEGIN
    PERFORM set_config('pivotdb_update.grants', coalesce(string_agg(
        format('GRANT EXECUTE ON FUNCTION pivotdb.%I TO %s%s;', proname,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
               CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), ''), ''), true)
    FROM pg_proc, aclexplode(proacl)
    WHERE oid = ANY (members) AND proname IN ('add', 'remove', 'create', 'create_file')
        AND grantee <> proowner;
    EXECUTE 'DROP FUNCTION ' || (SELECT string_agg(oid::regprocedure::text, ', ')
                                 FROM pg_proc WHERE oid = ANY (members));
    EXECUTE 'DROP TYPE ' || (SELECT string_agg(reltype::regtype::text, ', ')
                             FROM pg_class WHERE reltype = ANY (members) AND relkind = 'c');
END $$;

