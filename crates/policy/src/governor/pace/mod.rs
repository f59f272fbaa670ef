//! Learns a site's limit from its refusals. docs/rate-limits.md tells the whole story.
//!
//! This file decides which refusals are evidence, [`spell`] and [`sprints`] measure that evidence,
//! and [`search`] chooses the rate.

mod search;
mod spell;
mod sprints;

use std::time::Duration;

use self::search::Search;
use self::spell::{Accepted, Log, Spell};
use self::sprints::Sprints;
use super::{Permit, Work};
use crate::{MINUTE, Rate, SECOND, Time};

#[derive(Debug, Default)]
pub(super) struct Pacer {
    log: Log,
    /// The last spell, until a refused URL is answered and so shows that the URL was not at fault.
    unconfirmed: Option<Spell>,
    /// Spells of a single answer since the last confirmed one.
    single_answers: u32,
    /// The gap before the next request, to give a refused URL a fair chance.
    fair_gap: Option<Duration>,
    /// The last confirmed spell.
    previous: Option<Spell>,
    search: Option<Search>,
    /// How often slowing down was found not to help, and the stops to sit out before trying again.
    futile_searches: u32,
    stops_to_ignore: u32,
}

impl Pacer {
    /// The rate to keep to now.
    pub fn rate(&self) -> Option<Rate> {
        let fair = self.fair_gap.map(|gap| gap.as_secs_f64().recip());
        Rate::per_second(fair.or_else(|| self.search.as_ref()?.rate())?)
    }

    /// What the site is known to accept, without the ups and downs of the search.
    pub fn measured(&self) -> Option<Rate> {
        Rate::per_second(self.search.as_ref()?.measured()?)
    }

    /// How many requests the site accepts at once, if that is what it limits.
    pub fn width(&self) -> Option<u32> {
        self.search.as_ref()?.width()
    }

    /// Takes up a pace that was measured earlier, unless there is one of our own.
    pub fn recall(&mut self, rate: Rate, measured_at: Time) {
        self.search.get_or_insert_with(|| Search::recalled(rate.as_per_second(), measured_at));
    }

    pub fn on_refusal(&mut self, permit: &Permit, asked: Option<Duration>) {
        // Servers round Retry-After up to whole seconds.
        let surely = asked.unwrap_or_default().min(permit.limits.cap).saturating_sub(SECOND);
        self.log.on_refusal(permit.started, permit.started + surely);
        self.fair_gap = None;
    }

    /// `current` says that the request started after the last burst of refusals.
    pub fn on_answer(&mut self, permit: &Permit, current: bool, now: Time) {
        let spacing = self.rate().map_or(Duration::ZERO, Rate::spacing);
        self.log.skip_lull(MINUTE + 2 * spacing, permit.started);
        self.fair_gap = None;
        if current && let Some(spell) = self.log.reopen(permit.started) {
            self.await_confirmation(spell);
        }
        self.log.on_answer(Accepted { started: permit.started, width: permit.width });

        if let Some(spell) = self.unconfirmed.take_if(|_| current && permit.request.refusals > 0) {
            self.learn(spell, now);
        } else if let Some(search) = self.search.as_mut().filter(|_| current && permit.pressing) {
            if permit.limits.work == Work::Crawl {
                search.question_recalled(permit.limits.first_wait, now);
            }
            search.on_answer(now.since(permit.started), now);
            self.search.take_if(|search| search.limit_has_gone());
        }
    }

    /// A site that takes one request per stop spends it on the one that reopens the site, and so
    /// makes each URL that follows look at fault. Ever more rarely, that URL gets a gap of its own.
    fn await_confirmation(&mut self, spell: Spell) {
        if spell.answers() > 1 {
            self.unconfirmed = Some(spell);
            return;
        }
        self.single_answers += 1;
        if self.single_answers > 1 && self.single_answers.is_power_of_two() {
            self.fair_gap = Some(spell.stop);
        }
        self.unconfirmed.get_or_insert(spell);
    }

    fn learn(&mut self, spell: Spell, now: Time) {
        self.fair_gap = None;
        if std::mem::take(&mut self.single_answers) > 1 {
            self.previous.get_or_insert_with(|| spell.clone());
        }
        let previous = self.previous.replace(spell.clone());
        if let Some(search) = &mut self.search {
            search.on_stop(previous.as_ref(), &spell, now);
            if search.is_futile() {
                self.search = None;
                self.futile_searches += 1;
                self.stops_to_ignore = 4_u32.saturating_pow(self.futile_searches) / 2;
            }
        } else if self.stops_to_ignore > 0 {
            self.stops_to_ignore -= 1;
        } else if let Some(first) = previous {
            // One stop may be an outage. A limit is a stop that comes back.
            let sprints = Sprints { first, second: spell };
            if sprints.agree() || (self.futile_searches == 0 && sprints.are_related()) {
                self.search = Some(Search::begin(sprints, now));
            }
        }
    }
}
