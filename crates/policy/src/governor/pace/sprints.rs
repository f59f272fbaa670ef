//! The two spells at full speed that begin a search. They show how many requests the site takes
//! at once, and so let a slower spell show its rate.

use super::spell::Spell;

/// A second stop within so many answers is no coincidence.
const SOON: u32 = 200;

#[derive(Debug)]
pub struct Sprints {
    pub first: Spell,
    pub second: Spell,
}

impl Sprints {
    /// Whether one limit could have ended both.
    pub fn are_related(&self) -> bool {
        self.second.answers() < SOON.max(4 * self.first.answers())
    }

    /// Whether they are as alike as a steady limit makes them.
    pub fn agree(&self) -> bool {
        self.first.answers().abs_diff(self.second.answers()) <= 1 + self.first.answers() / 8
    }

    /// How many requests the site takes at a time.
    pub fn answers(&self) -> u32 {
        self.first.answers().min(self.second.answers())
    }

    /// A limit on connections that both ran into. One clump of requests overruns a small bucket
    /// in the same way, so the site must have answered a few rounds at that width.
    pub fn width_limit(&self) -> Option<u32> {
        let width =
            self.first.width_limit.filter(|&width| self.second.answers() > 3 * width + 2)?;
        (self.second.width_limit == Some(width)).then_some(width)
    }

    /// The rate at which the site's bucket fills, from a spell that was refused at `refused`.
    /// `None` if the spell shows no more than its sustained rate.
    pub fn refill_rate(&self, spell: &Spell, refused: f64) -> Option<f64> {
        // The second sprint began with a full bucket only if the stop was longer than it needed.
        let was_full = spell.sustained_rate() > self.second.sustained_rate_at_most();
        [Some(&self.first), Some(&self.second).filter(|_| was_full)]
            .into_iter()
            .filter_map(|sprint| spell.refill_rate(sprint?))
            .filter(|&rate| rate < refused * 1.1)
            .max_by(f64::total_cmp)
    }

    /// The refill rate, if the sprints differ enough to show it by themselves. A sprint across
    /// the edge of a fixed window is up to twice as long, and shows nothing.
    pub fn own_refill_rate(&self) -> Option<f64> {
        let differ = self.second.answers() > 2 * self.first.answers() + 8;
        differ.then(|| self.second.refill_rate(&self.first)).flatten()
    }

    /// Whether the site took no more for being asked more slowly, as one that counts in windows.
    pub fn took_as_many(&self, spell: &Spell) -> bool {
        [self.first.answers(), self.second.answers()]
            .into_iter()
            .any(|sprint| sprint > 2 && sprint.abs_diff(spell.answers()) <= sprint / 20)
    }
}
