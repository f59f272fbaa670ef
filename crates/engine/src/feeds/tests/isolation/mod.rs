//! One feed never changes another. Readers and publishers act at random, and what reaches each
//! reader is held against a [model](model) of what their own URLs have listed.
//!
//! `MANNERLY_TEST_SEEDS=0..1000` tries other seeds.

mod audit;
mod change_log;
mod logs;
mod model;
mod run;
mod web;

use std::env;
use std::ops::Range;

use mannerly_store::events::EventKind::{EntryUpdated, EntryWithdrawn, FeedMerged, FeedMoved};

use self::run::Run;

const SEEDS: Range<u64> = 0..8;
const STEPS: usize = 150;

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("MANNERLY_TEST_SEEDS") else { return SEEDS };
    let (start, end) = range.split_once("..").unwrap();
    start.parse().unwrap()..end.parse().unwrap()
}

#[tokio::test(start_paused = true)]
async fn each_reader_gets_their_own_posts_once_and_no_secret_travels() {
    logs::watch();
    let mut events = [(EntryUpdated, 0), (EntryWithdrawn, 0), (FeedMoved, 0), (FeedMerged, 0)];
    let mut pushes = 0;
    for seed in seeds() {
        println!("seed {seed}");
        let mut run = Run::new(seed).await;
        for _ in 0..STEPS {
            run.step().await;
        }
        run.poll().await;
        run.audit_all().await;
        for (kind, count) in &mut events {
            *count += run.world.events(*kind).await.len();
        }
        pushes += run.pushes;
        run.erase_all_secrets().await;
        logs::assert_no_secret();
    }
    assert!(pushes > 0 && events.iter().all(|&(_, count)| count > 0), "{pushes} {events:?}");
}
