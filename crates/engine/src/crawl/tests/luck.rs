//! Random sites that do not change, crawled with good luck and with bad.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;

use super::*;

const SITES: u64 = 20;
const PAGES: usize = 40;

/// Makes the same answer for a URL each time.
#[derive(Clone, Copy)]
struct Site {
    seed: u64,
}

impl Site {
    fn random(self, about: &str) -> Rng {
        Rng::with_seed(xxhash_rust::xxh3::xxh3_64_with_seed(about.as_bytes(), self.seed))
    }

    fn urls(random: &mut Rng, count: usize) -> Vec<String> {
        let url = |_| match random.u8(..10) {
            0 => format!("/private/{}", random.usize(..3)),
            1..=3 => format!("/list{}?page={}", random.usize(..2), random.usize(..15)),
            4 => format!("/moved/{}", random.usize(..4)),
            _ => format!("/p{}", random.usize(..PAGES)),
        };
        (0..count).map(url).collect()
    }

    fn answer(self, url: &str) -> Reply {
        let mut random = self.random(url);
        match url {
            "/" => links(Self::urls(&mut random, 5)),
            "/robots.txt" if random.bool() => text("User-agent: *\nDisallow: /private"),
            "/robots.txt" => text("Sitemap: /1.txt\nUser-agent: *\nDisallow: /private"),
            "/sitemap.xml" => text(
                "<sitemapindex><sitemap><loc>/2.txt</loc></sitemap>\
                 <sitemap><loc>/3.txt</loc></sitemap></sitemapindex>",
            ),
            _ if url.ends_with(".txt") => text(&Self::urls(&mut random, 3).join("\n")),
            // So few make loops likely.
            _ if url.starts_with("/moved") && random.u8(..4) > 0 => {
                redirect(&format!("/moved/{}", random.usize(..4)))
            }
            _ => match random.u8(..10) {
                0 => Reply::status(404),
                1 => redirect(&Self::urls(&mut random, 1)[0]),
                _ => links(Self::urls(&mut random, 3)),
            },
        }
    }

    fn options(self) -> Value {
        let mut random = self.random("options");
        let mut options = json!({"retry_wait": "10ms"});
        if random.bool() {
            options["max_depth"] = random.u32(2..5).into();
        }
        if random.bool() {
            options["max_pages"] = random.u32(8..40).into();
        }
        options
    }
}

/// What happens to the requests of one crawl.
struct Luck {
    random: Rng,
    /// Whether a fault may outlast the crawl's patience.
    loses_pages: bool,
    /// The fault of each URL, and for how many more requests it lasts.
    faults: HashMap<String, (Fault, u32)>,
}

type Fault = fn() -> Reply;

impl Luck {
    fn new(seed: u64, loses_pages: bool) -> Self {
        Self { random: Rng::with_seed(seed), loses_pages, faults: HashMap::new() }
    }

    fn answer(&mut self, site: Site, url: &str) -> Reply {
        if !self.faults.contains_key(url) {
            let fault = self.draw_fault(url);
            self.faults.insert(url.to_owned(), fault);
        }
        let (fault, left) = self.faults.get_mut(url).unwrap();
        let reply = if *left > 0 { fault() } else { site.answer(url) };
        *left = left.saturating_sub(1);
        reply.after(Duration::from_millis(self.random.u64(..200)))
    }

    fn draw_fault(&mut self, url: &str) -> (Fault, u32) {
        let refusal = || Reply::status(429);
        let is_file = url.contains('.');
        match self.random.u8(..30) {
            0 | 1 => (refusal, self.random.u32(1..3)),
            2 => (|| Reply::status(502), 1),
            3 => (hang_up, 1),
            4 | 5 if self.loses_pages => (refusal, u32::MAX),
            6 | 7 if self.loses_pages => (challenge, u32::MAX),
            8..=11 if self.loses_pages && is_file => (|| Reply::status(403), u32::MAX),
            _ => (refusal, 0),
        }
    }
}

/// Two crawls of the site that `seed` makes.
async fn crawl_twice(seed: u64, loses_pages: bool) -> (Audit, Crawl, Crawl) {
    let site = Site { seed };
    let luck = Arc::new(Mutex::new(Luck::new(2 * seed, loses_pages)));
    let shared = luck.clone();
    let config = "[crawl.limits]\nmax_query_variants = 4";
    let audit = Audit::with(config, move |url, _| Some(shared.lock().answer(site, url))).await;
    let first = audit.crawl_with(site.options()).await;
    *luck.lock() = Luck::new(2 * seed + 1, loses_pages);
    let second = audit.crawl_with(site.options()).await;
    (audit, first, second)
}

#[tokio::test(start_paused = true)]
async fn crawls_of_an_unchanged_site_differ_only_in_what_they_reached() {
    let mut pages_without_row = 0;
    for seed in 0..SITES {
        let (audit, first, second) = crawl_twice(seed, true).await;
        for (older, newer) in [(&first, &second), (&second, &first)] {
            let changes = audit.engine.crawls.diff(older.id, newer.id, 0, usize::MAX).await;
            for page in changes.unwrap().items {
                let is_luck = matches!(page.change, ChangeKind::Reached | ChangeKind::NotReached);
                assert!(is_luck, "seed {seed}: {page:?}");
                pages_without_row += u64::from(page.old_status.is_none());
            }
        }
    }
    assert!(pages_without_row > SITES, "the faults hid too little to prove anything");
}

#[tokio::test(start_paused = true)]
async fn faults_that_lose_no_page_do_not_change_what_the_limits_leave_out() {
    let mut reasons = BTreeSet::new();
    for seed in 0..SITES {
        let (audit, first, second) = crawl_twice(seed, false).await;
        let inventory = async |crawl| -> Vec<_> {
            let row = |(url, page): (String, Page)| (url, page.status, page.depth, page.error);
            audit.pages(crawl).await.into_iter().map(row).collect()
        };
        let rows = inventory(&first).await;
        assert_eq!(rows, inventory(&second).await, "seed {seed}");
        for (_, status, _, error) in rows {
            if status == Skipped {
                reasons.insert(error.unwrap().code.to_string());
            }
        }
    }
    assert_eq!(Vec::from_iter(reasons), ["max_depth", "max_pages", "query_variants"]);
}
