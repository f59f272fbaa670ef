use std::cmp::Reverse;
use std::net::IpAddr;

use askama::Template;
use axum::extract::State;
use mannerly_engine::Config;
use mannerly_engine::serve::Service;
use mannerly_fetch::{Bot, Purpose};
use mannerly_policy::schedule::{Rules, Tier};

use crate::pages::wording::Span;
use crate::pages::{Frame, Page};

#[derive(Template)]
#[template(path = "bot.html")]
struct BotPage<'a> {
    bot: &'a Bot,
    config: &'a Config,
    rules: &'a Rules,
    feed_agent: String,
    audit_agent: String,
    tiers: Vec<(String, String)>,
    addresses: Vec<IpAddr>,
    subscribes: bool,
}

pub async fn show(State(service): State<Service>, frame: Frame) -> Page {
    let (door, config) = (service.engine().door(), service.engine().config());
    let page = BotPage {
        bot: door.bot(),
        config,
        rules: &config.schedule,
        feed_agent: door.bot().user_agent(Purpose::Feed { id: 7, subscribers: 42 }),
        audit_agent: door.bot().user_agent(Purpose::Audit),
        tiers: tiers(&config.schedule),
        addresses: door.published_addresses(),
        subscribes: service.public_url().is_some(),
    };
    frame.around("For publishers", &page)
}

/// The posts and the interval of each tier in words, the busiest first.
fn tiers(rules: &Rules) -> Vec<(String, String)> {
    let mut tiers = rules.tiers.clone();
    tiers.sort_by_key(|tier| Reverse(tier.posts));
    tiers.dedup_by_key(|tier| tier.posts);
    let busiest = tiers.first().map(|&Tier { posts, interval }| {
        let range = match rules.shortest_interval < interval {
            true => format!("{} to {}", rules.shortest_interval.in_words(), interval.in_words()),
            false => interval.in_words(),
        };
        (format!("{posts} or more"), range)
    });
    let others = tiers.array_windows().map(|[above, tier]| {
        (format!("{} to {}", tier.posts, above.posts - 1), tier.interval.in_words())
    });
    busiest.into_iter().chain(others).collect()
}
