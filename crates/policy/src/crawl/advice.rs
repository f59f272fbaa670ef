//! What a crawl tells its reader to make of the results, and to do next.

use url::Url;

use super::{Bounds, Counts, Skip, pattern};
use crate::governor::{Capacity, Observations};
use crate::words::{count, duration};
use crate::{Note, Rate, Time};

/// A depth limit below this is a choice of what to see, and says nothing of a trap.
const SUSPICIOUS_DEPTH: u32 = 10;
const ASK_FOR_EXEMPTION: &str = "Ask whoever runs the site's CDN or platform to exempt the \
    crawler's published addresses, which `mannerly serve` lists at /bot/ips.txt.";
const NARROW_SCOPE: &str =
    "Choose a narrower scope with --include, --exclude, --max-depth or --max-pages.";

/// How a crawl went.
#[derive(Debug, Default)]
pub struct CrawlAccount {
    /// The crawl's id.
    pub id: i64,
    pub bounds: Bounds,
    pub pages: Counts,
    pub refusals: u64,
    /// The setting for connections.
    pub connections: u32,
    /// What each site has shown of its limits.
    pub sites: Vec<Observations>,
    /// The time that the server asked us to wait for, if that has not come yet.
    pub asked_until: Option<Time>,
    pub skipped: Vec<Skipped>,
    /// How many of the skipped pages have no row.
    pub unlisted: u64,
    /// The assets and outside URLs that were refused to the end, or for which no time was left.
    pub targets_left: u64,
    /// Some assets and outside URLs were past `max_targets`.
    pub has_spare_targets: bool,
}

/// The pages skipped for one reason.
#[derive(Debug)]
pub struct Skipped {
    pub reason: Skip,
    pub pages: u64,
    /// Some of them, and the pages that link to those.
    pub sample: Vec<Url>,
    pub sources: Vec<Url>,
}

/// The easiest remedy comes first.
pub fn advice(account: &CrawlAccount) -> Vec<Note> {
    let CrawlAccount { pages, refusals, .. } = *account;
    let limited = refusals > 0 || pages.rate_limited > 0;
    let mut notes = Vec::new();
    if limited {
        notes.extend([rate_limit(account), slow_down(account)]);
    }
    notes.extend(account.sites.iter().find_map(outage));
    notes.extend(account.sites.iter().find_map(|site| site.capacity).map(congestion));
    if pages.challenged > 0 {
        notes.push(challenges(pages.challenged));
    }
    if limited || pages.challenged > 0 {
        notes.push(Note::new("ask_for_exemption", ASK_FOR_EXEMPTION));
    }
    if limited {
        notes.push(Note::new("narrow_scope", NARROW_SCOPE));
    }
    if pages.out_of_reach() + pages.pending + account.targets_left > 0 {
        notes.push(resume(account));
    }
    notes.extend(account.skipped.iter().map(|skipped| match skipped.reason {
        Skip::MaxPages if pages.spent() + pages.pending < account.bounds.max_pages => {
            crowded_out(skipped.pages, &account.bounds)
        }
        _ => skip(skipped, &account.bounds),
    }));
    if account.unlisted > 0 {
        notes.push(unlisted(account.unlisted, &account.bounds));
    }
    if account.has_spare_targets {
        notes.push(spare_targets(&account.bounds));
    }
    notes
}

impl CrawlAccount {
    /// One that every site of the crawl accepts.
    fn rate(&self) -> Option<Rate> {
        self.sites.iter().filter_map(|site| site.rate).max_by_key(|rate| rate.spacing())
    }

    fn connection_limit(&self) -> Option<u32> {
        self.sites.iter().filter_map(|site| site.connections).min()
    }
}

fn rate_limit(account: &CrawlAccount) -> Note {
    let limit = match (account.connection_limit(), account.rate()) {
        (Some(most), _) => format!("a rate limit of {} at a time", count(most.into(), "request")),
        (None, Some(rate)) => format!("a rate limit that allows at least {rate}"),
        (None, None) => "a rate limit".to_owned(),
    };
    let symptom = account.sites.iter().find_map(|site| site.refuses_with.first());
    let manner = symptom.map(|symptom| format!(", with {symptom},")).unwrap_or_default();
    let results = match account.pages.rate_limited + account.pages.pending {
        0 => "No page was lost to it.".to_owned(),
        left => format!(
            "The results are incomplete: {} could not be fetched, and may well exist.",
            count(left, "page")
        ),
    };
    let message = format!(
        "The site refused {}{manner} because of {limit}. The pages are fine: such a limit is \
         usually set by a CDN, a firewall or the host. {results}",
        count(account.refusals, "request"),
    );
    Note::new("rate_limited", message)
}

fn slow_down(account: &CrawlAccount) -> Note {
    let guess = (account.connections > 1).then(|| (account.connections / 4).max(1));
    let fewer = account.connection_limit().or(guess);
    let fewer = fewer.map(|connections| format!("fewer connections (--connections {connections})"));
    let message = match (fewer, account.rate()) {
        (Some(fewer), Some(rate)) => format!(
            "Crawl with {fewer}, or at the rate that the site was measured to accept \
             (--max-rate {rate})."
        ),
        (None, Some(rate)) => {
            format!("Crawl at the rate that the site was measured to accept (--max-rate {rate}).")
        }
        (Some(fewer), None) => format!("Crawl with {fewer}."),
        (None, None) => {
            "There are no fewer connections than 1: crawl more slowly with --max-rate.".into()
        }
    };
    Note::new("slow_down", message)
}

fn outage(site: &Observations) -> Option<Note> {
    let (symptom, length) = site.outage?;
    let message = format!(
        "For up to {} every request met {symptom}, so the crawl waited, and blamed no page. \
         Either the site was down, or a rate limit shut the crawler out for a while. If that \
         happens in each crawl, use fewer --connections or a --max-rate.",
        duration(length)
    );
    Some(Note::new("outage", message))
}

fn congestion(Capacity { connections, per_second }: Capacity) -> Note {
    let most = per_second.and_then(Rate::per_second).map(|rate| format!(", of about {rate}"));
    let message = format!(
        "More connections only slowed the site down: it has few workers, or a rate limit that \
         delays requests{}. The crawl kept to {}, which leaves room for visitors. To start so, \
         use --connections {connections}.",
        most.unwrap_or_default(),
        count(connections.into(), "connection"),
    );
    Note::new("congested", message)
}

fn challenges(pages: u64) -> Note {
    let message = format!(
        "A bot check answered in place of {}, which may well exist. The results are incomplete.",
        count(pages, "page")
    );
    Note::new("challenged", message)
}

fn resume(account: &CrawlAccount) -> Note {
    let left = match account.pages.out_of_reach() + account.pages.pending {
        0 => count(account.targets_left, "URL"),
        pages => count(pages, "page"),
    };
    let when = account.asked_until.map(|time| format!(" after {time}, as the server asked"));
    let message = format!(
        "To fetch the {left} left, use `mannerly crawls resume {}`{}.",
        account.id,
        when.unwrap_or_default()
    );
    Note::new("resume", message)
}

fn skip(skipped: &Skipped, bounds: &Bounds) -> Note {
    let Skipped { reason, sample, sources, .. } = skipped;
    let why = match reason {
        Skip::RepeatedSegment => format!(
            "in a trap: a path that grows, and repeats a segment more than {} times",
            bounds.max_segment_repeats
        ),
        Skip::QueryVariants => {
            format!("in a trap: more than {} query variants of one path", bounds.max_query_variants)
        }
        Skip::Facets => format!(
            "in a trap: paths that combine more than {}; `max_facets` under [crawl.limits] raises \
             that",
            count(bounds.max_facets as u64, "filter")
        ),
        Skip::SamePage => "in a trap: a page answers for every path beneath it, so its relative \
                           links lead to it again; a link to another site may lack its https://"
            .to_owned(),
        Skip::MaxDepth => format!(
            "more than {} deep; --max-depth raises that",
            count(bounds.max_depth.into(), "link")
        ),
        Skip::MaxPages => format!(
            "past the limit of {}; --max-pages raises that",
            count(bounds.max_pages, "page")
        ),
        Skip::Nofollow => {
            "that only rel=nofollow links name; --follow-nofollow requests them".to_owned()
        }
        Skip::SignOut => "that would have signed the crawl out".to_owned(),
    };
    let stay_out = |pattern| format!("To stay out, use --exclude '{pattern}'.");
    let remedy = match reason {
        Skip::RepeatedSegment => pattern::repetition(sample).map(stay_out),
        Skip::Facets => pattern::length(sample).map(stay_out),
        Skip::SamePage => pattern::added_folders(sample, sources).map(stay_out),
        Skip::Nofollow | Skip::SignOut => None,
        Skip::MaxDepth if bounds.max_depth < SUSPICIOUS_DEPTH => None,
        Skip::MaxPages if !pattern::is_uniform(sample) => None,
        _ => how_to_avoid(skipped),
    };
    let remedy = remedy.map(|remedy| format!(" {remedy}")).unwrap_or_default();
    Note::new(reason.into(), format!("Skipped {} {why}.{remedy}", count(skipped.pages, "URL")))
}

/// For URLs that seemed to be past `max_pages`, until those ahead of them used none of it.
fn crowded_out(pages: u64, bounds: &Bounds) -> Note {
    let message = format!(
        "Skipped {} although the limit of {} was not reached: the queue was full of URLs that \
         were then not requested, such as those that robots.txt disallows. Leave those out with \
         --exclude, or raise `max_skipped_rows` under [crawl.limits] for a longer queue.",
        count(pages, "URL"),
        count(bounds.max_pages, "page"),
    );
    Note::new(Skip::MaxPages.into(), message)
}

fn unlisted(pages: u64, bounds: &Bounds) -> Note {
    let message = format!(
        "The inventory lists up to {} skipped URLs, and only counts {pages} more; \
         `max_skipped_rows` under [crawl.limits] raises that.",
        bounds.max_skipped_rows
    );
    Note::new("unlisted", message)
}

fn spare_targets(bounds: &Bounds) -> Note {
    let message = format!(
        "Only the first {} assets and outside URLs were checked; `max_targets` under \
         [crawl.limits] raises that.",
        bounds.max_targets
    );
    Note::new("max_targets", message)
}

fn how_to_avoid(Skipped { sample, sources, .. }: &Skipped) -> Option<String> {
    let exclude = format!("use --exclude '{}'", pattern::shape(sample)?);
    Some(match pattern::most_varied_parameter(&[sample.as_slice(), sources].concat()) {
        Some(name) => format!(
            "They differ in the parameter {name}. If that is a session id, use --ignore-param \
             {name}; if they have no end, like a calendar, {exclude}."
        ),
        None => format!("If they have no end, like a calendar, {exclude}."),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(account: &CrawlAccount) -> Vec<String> {
        advice(account).into_iter().map(|note| note.code.into()).collect()
    }

    #[test]
    fn a_crawl_that_met_nothing_has_no_advice() {
        assert_eq!(codes(&CrawlAccount::default()), [""; 0]);
    }

    #[test]
    fn refusals_bring_the_remedies_easiest_first_with_the_measured_rate() {
        let sites = vec![Observations { rate: Rate::per_second(18.5), ..Default::default() }];
        let account = CrawlAccount { refusals: 9, connections: 8, sites, ..Default::default() };
        assert_eq!(
            codes(&account),
            ["rate_limited", "slow_down", "ask_for_exemption", "narrow_scope"]
        );
        let notes = advice(&account);
        assert!(!notes[0].message.contains("incomplete"));
        assert!(notes[1].message.contains("--connections 2"));
        assert!(notes[1].message.contains("--max-rate 18.5/s"));
    }

    #[test]
    fn the_limit_is_named_and_no_rate_is_guessed() {
        let refuses_with = vec![crate::governor::Symptom::Status(503)];
        let sites = vec![Observations { refuses_with, connections: Some(3), ..Default::default() }];
        let notes =
            advice(&CrawlAccount { refusals: 4, connections: 8, sites, ..Default::default() });
        assert!(notes[0].message.contains("HTTP 503, because of a rate limit of 3 requests at a"));
        assert_eq!(notes[1].message, "Crawl with fewer connections (--connections 3).");
    }

    #[test]
    fn pages_that_are_pending_make_it_incomplete() {
        let pages = Counts { pending: 2, ..Default::default() };
        let notes = advice(&CrawlAccount { refusals: 1, pages, ..Default::default() });
        assert!(notes[0].message.contains("incomplete: 2 pages"));
    }

    #[test]
    fn lost_pages_make_it_incomplete_and_say_when_to_resume() {
        let notes = advice(&CrawlAccount {
            id: 4,
            refusals: 30,
            pages: Counts { rate_limited: 7, ..Default::default() },
            asked_until: Some(Time::UNIX_EPOCH),
            ..Default::default()
        });
        assert!(notes[0].message.contains("incomplete: 7 pages"));
        assert!(notes[4].message.contains("`mannerly crawls resume 4` after 1970-01-01T00:00:00Z"));
    }
}
