//! How much work is taken on before it is needed. That hides the round trips to a database server,
//! and costs memory and cache. A file needs little of it.

use mannerly_store::Location;

#[derive(Debug, Clone, Copy)]
pub(super) struct Lookahead {
    pub sites_per_claim: usize,
    /// For a site that gets through its feeds quickly.
    pub most_rows_per_read: usize,
    /// How many checks may be under way beyond a site's connections: being parsed or stored.
    pub spare_checks: usize,
}

impl Lookahead {
    pub fn of(database: &Location) -> Self {
        if database.is_shared() {
            Self { sites_per_claim: 128, most_rows_per_read: 256, spare_checks: 128 }
        } else {
            Self { sites_per_claim: 16, most_rows_per_read: 16, spare_checks: 8 }
        }
    }
}
