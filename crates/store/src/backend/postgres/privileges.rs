//! Takes back the rights that default privileges give to other roles.
//!
//! The tables hold credentials, and some hosts publish all that their anonymous role may read.

use crate::{Result, Tx};

/// The id and the name of each table in the schema.
pub(crate) fn tables(tx: &Tx) -> Result<Vec<(i64, String)>> {
    tx.all(
        "SELECT CAST(pg_class.oid AS BIGINT), relname
         FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
         WHERE relkind IN ('r', 'v') AND nspname = current_schema()",
        &[],
    )
}

/// Leaves these tables, and their sequences, to their owner alone.
pub(crate) fn revoke_from_others(tx: &Tx, tables: impl Iterator<Item = i64>) -> Result<()> {
    let ids = Vec::from_iter(tables.map(|id| id.to_string())).join(",");
    tx.backend.define(&format!(
        "DO $$
         DECLARE
             ours oid[] := '{{{ids}}}';
             held record;
         BEGIN
             FOR held IN
                 SELECT DISTINCT CAST(oid AS regclass) AS relation,
                     CASE grantee WHEN 0 THEN 'PUBLIC'
                         ELSE quote_ident(pg_get_userbyid(grantee)) END AS holder
                 FROM pg_class, aclexplode(relacl)
                 WHERE grantee <> relowner AND (oid = ANY (ours) OR relkind = 'S' AND oid IN (
                     SELECT objid FROM pg_depend
                     WHERE classid = CAST('pg_class' AS regclass) AND refobjid = ANY (ours)))
             LOOP
                 EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', held.relation, held.holder);
             END LOOP;
         END $$"
    ))
}
