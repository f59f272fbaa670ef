use mannerly_policy::{HOUR, SECOND};

use super::activity::{self, Bucket, Period};
use super::*;
use crate::testing::TestDatabase;

fn site(name: &str) -> Site {
    name.parse().unwrap()
}

#[tokio::test]
async fn only_sites_changed_after_a_revision_are_read_again() {
    let database = TestDatabase::new().await;
    let changed = database.write(|tx| {
        change_settings(tx, &site("a.example"), |settings| settings.connections = Some(2))?;
        change_settings(tx, &site("b.example"), |settings| settings.connections = Some(3))?;
        let seen = revisions(tx)?;
        merge_memories(tx, [(site("a.example"), Memory::default())].into(), Time::UNIX_EPOCH)?;
        let asked = LastRequest { at: Time::UNIX_EPOCH, connections: 1, max_connections: 4 };
        set_last_requests(tx, [(&site("c.example"), asked)])?;
        changed_after(tx, seen.sites)
    });
    let changed = changed.await.unwrap();
    let [only] = &changed[..] else { panic!("{changed:?}") };
    assert_eq!((only.site.as_str(), only.settings.connections), ("a.example", Some(2)));
}

#[tokio::test]
async fn activity_is_summed_in_buckets_and_pruned_by_period() {
    let database = TestDatabase::new().await;
    let start = Time::UNIX_EPOCH + 100 * HOUR;
    let series = database.write(move |tx| {
        for (name, second) in
            [("a.example", 1), ("a.example", 9), ("a.example", 10), ("b.example", 1)]
        {
            let at = start + second * SECOND;
            let seen = Bucket { at, requests: 5, refusals: 1, pauses: 1, pace: None };
            activity::add(tx, &[(&site(name), seen)])?;
        }
        let requests = |period| -> Result<Vec<u64>> {
            let buckets =
                activity::series(tx, &site("a.example"), period, start - SECOND, start + HOUR)?;
            Ok(buckets.iter().map(|bucket| bucket.requests).collect())
        };
        let before = [requests(Period::Hour)?, requests(Period::TwoDays)?];
        activity::prune(tx, start + 2 * HOUR, 10)?;
        Ok([before, [requests(Period::Hour)?, requests(Period::TwoDays)?]])
    });
    assert_eq!(series.await.unwrap(), [[vec![10, 5], vec![15]], [vec![], vec![15]]]);
}
