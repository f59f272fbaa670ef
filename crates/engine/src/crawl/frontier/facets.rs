//! Which new URLs combine more filters than a crawl follows.

use foldhash::HashSet;
use mannerly_policy::crawl::{FacetPath, UrlKey};
use mannerly_store::crawls::frontier;
use mannerly_store::{Result, Tx};
use url::Url;

use super::memory::Frontier;

impl Frontier {
    pub(super) fn past_max_facets<'a>(
        &self,
        tx: &Tx,
        urls: impl Iterator<Item = (UrlKey, &'a Url)>,
    ) -> Result<HashSet<UrlKey>> {
        let most = self.bounds.max_facets;
        let mut readings: Vec<_> = urls
            .flat_map(|(key, url)| FacetPath::readings(url, most).map(move |path| (key, path)))
            .collect();
        // Nearly every reading fails at its first piece of evidence.
        for pieces in [1, usize::MAX] {
            let wanted = readings.iter().flat_map(|(_, path)| path.evidence().take(pieces));
            let rows = frontier::find(tx, self.id, wanted.collect::<HashSet<_>>())?;
            let known: HashSet<_> = rows.into_iter().map(|row| row.key).collect();
            readings
                .retain(|(_, path)| path.evidence().take(pieces).all(|key| known.contains(&key)));
        }
        Ok(readings.into_iter().map(|(key, _)| key).collect())
    }
}
