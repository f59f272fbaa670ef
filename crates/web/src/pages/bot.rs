use std::cmp::Reverse;
use std::net::IpAddr;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mannerly_engine::Config;
use mannerly_engine::serve::Service;
use mannerly_fetch::{Bot, Purpose};
use mannerly_policy::schedule::{ScheduleRules, Tier};
use mannerly_report::wording::DurationWords;

use super::PageLayout;

#[derive(Template)]
#[template(path = "bot.html")]
struct BotPage<'a> {
    bot: &'a Bot,
    config: &'a Config,
    rules: &'a ScheduleRules,
    feed_agent: String,
    full_text_agent: String,
    audit_agent: String,
    tiers: Vec<(String, String)>,
    addresses: Vec<IpAddr>,
    subscribes: bool,
}

pub async fn show(State(service): State<Service>, layout: PageLayout) -> Response {
    let door = service.engine().door();
    let config = service.engine().config();
    let page = BotPage {
        bot: door.bot(),
        config,
        rules: &config.schedule,
        feed_agent: door.bot().user_agent(Purpose::Feed { id: 7, subscribers: 42 }),
        full_text_agent: door.bot().user_agent(Purpose::FullText),
        audit_agent: door.bot().user_agent(Purpose::Audit),
        tiers: tiers(&config.schedule),
        addresses: door.published_addresses(),
        subscribes: service.public_url().is_some(),
    };
    layout.render("For publishers", &page)
}

/// The posts and the interval of each tier in words, the busiest first.
fn tiers(rules: &ScheduleRules) -> Vec<(String, String)> {
    let mut tiers = rules.tiers.clone();
    tiers.sort_by_key(|tier| Reverse(tier.posts));
    tiers.dedup_by_key(|tier| tier.posts);
    let mut rows = Vec::new();
    if let Some(&Tier { posts, interval }) = tiers.first() {
        let mut range = interval.in_words();
        if rules.shortest_interval < interval {
            range = format!("{} to {range}", rules.shortest_interval.in_words());
        }
        rows.push((format!("{posts} or more"), range));
    }
    for [above, tier] in tiers.array_windows() {
        rows.push((format!("{} to {}", tier.posts, above.posts - 1), tier.interval.in_words()));
    }
    rows
}
