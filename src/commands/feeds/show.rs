//! Feeds, schedules and checks, for people.

use mannerly_engine::feeds::FeedView;
use mannerly_policy::schedule::Explanation;
use mannerly_store::checks::Check;
use mannerly_store::subscriptions::{FolderSize, Subscriber, Subscription};

use crate::output::{Row, Text, or_dash};

/// A boosted feed has hundreds of checks in 48 hours. The other formats hold them all.
const CHECKS_SHOWN: usize = 20;

pub fn feed(text: &mut Text, feed: &FeedView) {
    let hub = feed.websub.hub.as_ref().map(|hub| format!(", hub {hub}")).unwrap_or_default();
    let lease = feed.websub.expires.map(|end| format!(", until {end}")).unwrap_or_default();
    let identity = [
        ("Feed", feed.id.to_string()),
        ("Title", or_dash(feed.title.as_ref())),
        ("URL", feed.url.clone()),
    ];
    let state = [
        ("Private", yes_or_no(feed.private)),
        ("Subscribers", format!("{}, {} active", feed.subscribers, feed.active_readers)),
        ("Posts in 30 days", feed.posts_30d.to_string()),
        ("Failures in a row", feed.failures.to_string()),
        ("Last error", or_dash(feed.last_error.as_ref())),
        ("Boosted", yes_or_no(feed.boosted)),
        ("WebSub", format!("{}{hub}{lease}", feed.websub.state)),
        ("Mirror", feed.mirror_url.clone()),
    ];
    text.fields(identity.into_iter().chain(details(feed)).chain(state));
    if let Some(description) = &feed.details.description {
        text.line("");
        text.paragraph("", description);
    }
    if let Some(subscription) = &feed.subscription {
        text.heading("The reader's subscription:");
        text.fields([
            ("  Title", or_dash(subscription.title.as_ref())),
            ("  Folders", folders(subscription)),
            ("  Full text", yes_or_no(subscription.full_text)),
            ("  Boost", yes_or_no(subscription.boost)),
        ]);
    }
    schedule(text, &feed.schedule);
    checks(text, feed.checks.as_deref().unwrap_or_default());
}

pub fn schedule(text: &mut Text, schedule: &Explanation) {
    let next = schedule.next_check.map(|next| format!("; next at {next}")).unwrap_or_default();
    text.heading(format_args!("Check interval: {}{next}", schedule.in_words));
    for reason in &schedule.reasons {
        text.line(format_args!("  - {reason}"));
    }
}

pub fn checks(text: &mut Text, checks: &[Check]) {
    if checks.is_empty() {
        return text.heading("No checks in the last 48 hours.");
    }
    text.heading("Checks in the last 48 hours:");
    let (shown, earlier) = checks.split_at(checks.len().min(CHECKS_SHOWN));
    text.table(shown);
    if !earlier.is_empty() {
        text.line(format_args!("and {} earlier; --format json has them all", earlier.len()));
    }
}

/// Only those that the feed has.
fn details(feed: &FeedView) -> impl Iterator<Item = (&'static str, String)> {
    let FeedView { site_url, details, .. } = feed;
    let categories = (!details.categories.is_empty()).then(|| details.categories.join(", "));
    let podcast = details.podcast.as_ref();
    let fields = [
        ("Site", site_url.clone()),
        ("Author", details.author.clone()),
        ("Language", details.language.clone()),
        ("Categories", categories),
        ("Podcast", podcast.map(|show| show.kind.map_or(yes_or_no(true), |kind| kind.to_string()))),
        ("Explicit", podcast.and_then(|show| show.explicit).map(yes_or_no)),
        ("Picture", details.image.clone()),
        ("Icon", details.icon.clone()),
        ("Copyright", details.copyright.clone()),
    ];
    fields.into_iter().filter_map(|(label, value)| Some((label, value?)))
}

fn yes_or_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.to_owned()
}

fn folders(subscription: &Subscription) -> String {
    let paths: Vec<&str> = subscription.folders.iter().map(AsRef::as_ref).collect();
    if paths.is_empty() { "-".to_owned() } else { paths.join(", ") }
}

impl Row for FeedView {
    const FIELDS: &[&str] = &[
        "id",
        "url",
        "title",
        "subscribers",
        "active_readers",
        "posts_30d",
        "failures",
        "last_check",
        "mirror_url",
        "websub.state",
        "schedule.interval_seconds",
        "schedule.in_words",
        "schedule.next_check",
        "private",
        "last_error.message",
        "boosted",
        "site_url",
        "description",
        "language",
        "image",
        "icon",
        "author",
        "subscription.title",
        "subscription.folders",
        "subscription.boost",
        "subscription.full_text",
    ];
    const HEADINGS: &[&str] =
        &["ID", "READERS", "POSTS", "FAILURES", "CHECKED", "TITLE", "URL", "ERROR"];

    fn cells(&self) -> Vec<String> {
        let readers_title = self.subscription.as_ref().and_then(|own| own.title.as_ref());
        vec![
            self.id.to_string(),
            self.subscribers.to_string(),
            self.posts_30d.to_string(),
            self.failures.to_string(),
            self.schedule.in_words.clone(),
            or_dash(readers_title.or(self.title.as_ref())),
            self.url.clone(),
            self.last_error.as_ref().map(ToString::to_string).unwrap_or_default(),
        ]
    }
}

impl Row for Subscriber {
    const FIELDS: &[&str] = &[
        "name",
        "plan",
        "last_seen",
        "subscription.title",
        "subscription.folders",
        "subscription.boost",
        "subscription.full_text",
    ];
    const HEADINGS: &[&str] = &["NAME", "PLAN", "BOOST", "FULL TEXT", "TITLE", "FOLDERS"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.name.clone(),
            self.plan.clone(),
            yes_or_no(self.subscription.boost),
            yes_or_no(self.subscription.full_text),
            or_dash(self.subscription.title.as_ref()),
            folders(&self.subscription),
        ]
    }
}

impl Row for FolderSize {
    const FIELDS: &[&str] = &["folder", "feeds"];
    const HEADINGS: &[&str] = &["FEEDS", "FOLDER"];

    fn cells(&self) -> Vec<String> {
        vec![self.feeds.to_string(), self.folder.clone()]
    }
}

impl Row for Check {
    const FIELDS: &[&str] =
        &["at", "outcome", "http_status", "route", "new_entries", "possible_gap", "error.message"];
    const HEADINGS: &[&str] = &["AT", "OUTCOME", "HTTP", "ROUTE", "NEW", "NOTE"];

    fn cells(&self) -> Vec<String> {
        let gap = self.possible_gap.then(|| "some entries may have been missed".to_owned());
        vec![
            self.at.to_string(),
            self.outcome.as_ref().to_owned(),
            or_dash(self.http_status),
            or_dash(self.route.as_ref()),
            self.new_entries.to_string(),
            self.error.as_ref().map(ToString::to_string).or(gap).unwrap_or_default(),
        ]
    }
}
