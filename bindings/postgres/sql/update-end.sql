-- PostgreSQL takes a grant in an extension's script for the extension's own, which pg_dump leaves
-- out. These are the user's, so the record of the extension's own is put back as it was.
DO $$
DECLARE
    own pg_init_privs[] := ARRAY(
        SELECT privileges FROM pg_init_privs AS privileges JOIN pg_proc ON pg_proc.oid = objoid
        WHERE classoid = 'pg_proc'::regclass AND pronamespace = 'pivotdb'::regnamespace);
BEGIN
    EXECUTE current_setting('pivotdb_update.grants');
    UPDATE pg_init_privs SET initprivs = before.initprivs FROM unnest(own) AS before
    WHERE (pg_init_privs.classoid, pg_init_privs.objoid) = (before.classoid, before.objoid);
END $$;
