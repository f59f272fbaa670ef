//! The kinds of limiter that sites use. Times are seconds from the start of a run.

use std::collections::VecDeque;

#[derive(Debug, Clone, Copy)]
pub enum Limiter {
    None,
    /// A token bucket that holds `burst` requests beyond the one being served.
    Bucket {
        rate: f64,
        burst: f64,
    },
    /// nginx's `limit_req`. Without `nodelay` it holds the excess back until its turn.
    Nginx {
        rate: f64,
        burst: f64,
        nodelay: bool,
    },
    FixedWindow {
        requests: usize,
        seconds: f64,
    },
    SlidingWindow {
        requests: usize,
        seconds: f64,
        counts_refused: bool,
    },
    /// nginx's `limit_conn`.
    Connections(usize),
    /// A bucket that refuses everything for a minute once it is overrun.
    Ban {
        rate: f64,
        burst: f64,
    },
    /// A bucket whose rate is multiplied by the next factor after every so many requests.
    Changing {
        rate: f64,
        burst: f64,
        every: usize,
        factors: [f64; 3],
    },
    /// Refuses everything for a while, once it has served so many requests.
    Outage {
        after: usize,
        seconds: f64,
    },
    /// Refuses a share of all requests, however slowly they come.
    Random(f64),
    /// HAProxy's stick table. It counts refused requests too, and lets the last period fade out.
    StickTable {
        requests: usize,
        seconds: f64,
    },
    /// Apache's mod_evasive. Past 50 requests in a second it refuses until 10 s pass without any.
    Evasive,
    /// No limiter, but so many workers, and places in a queue for them.
    Workers {
        workers: usize,
        queue: usize,
    },
    /// A request must pass both.
    Both(&'static Limiter, &'static Limiter),
}

pub enum Decision {
    /// After a delay; with what is left of the quota, and for how long.
    Serve {
        delay: f64,
        remaining: usize,
        reset: f64,
    },
    Refuse {
        wait: f64,
    },
}

pub struct Server {
    limiter: Limiter,
    /// How far into a fixed window the run begins, from 0 to 1.
    phase: f64,
    served: usize,
    /// A bucket's content, and when that was so.
    level: (f64, f64),
    closed_until: Option<f64>,
    /// Arrivals within the window, or when each open connection ends.
    times: VecDeque<f64>,
    /// A stick table's period: its start, its count and the count of the one before.
    period: Option<(f64, f64, f64)>,
    parts: Vec<Server>,
}

const SERVE: Decision = Decision::Serve { delay: 0.0, remaining: 0, reset: 0.0 };

impl Server {
    pub fn new(limiter: Limiter, phase: f64) -> Self {
        Self {
            limiter,
            phase,
            served: 0,
            level: (0.0, -1e6),
            closed_until: None,
            times: VecDeque::new(),
            period: None,
            parts: match limiter {
                Limiter::Both(one, other) => vec![Self::new(*one, phase), Self::new(*other, phase)],
                _ => Vec::new(),
            },
        }
    }

    /// Decides on a request that would take `work` seconds. `luck` lies between 0 and 1.
    pub fn receive(&mut self, now: f64, work: f64, luck: f64) -> Decision {
        if let Some(until) = self.closed_until.filter(|&until| until > now) {
            if let Limiter::Evasive = self.limiter {
                return self.close(10.0, now);
            }
            return Decision::Refuse { wait: until - now };
        }
        let decision = match self.limiter {
            Limiter::Bucket { rate, burst } => self.bucket(rate, burst, now),
            Limiter::Nginx { rate, burst, nodelay } => self.nginx(rate, burst, nodelay, now),
            Limiter::FixedWindow { requests, seconds } => {
                let start = ((now / seconds + self.phase).floor() - self.phase) * seconds;
                self.times.retain(|&time| time >= start);
                self.window(requests, start + seconds - now, now)
            }
            Limiter::SlidingWindow { requests, seconds, counts_refused } => {
                self.sliding_window(requests, seconds, counts_refused, now)
            }
            Limiter::Connections(most) => {
                self.times.retain(|&end| end > now);
                self.window(most, 1.0, now + work)
            }
            Limiter::Ban { rate, burst } => match self.bucket(rate, burst, now) {
                Decision::Refuse { .. } => self.close(60.0, now),
                served => served,
            },
            Limiter::Changing { rate, burst, every, factors } => {
                self.bucket(rate * factors[(self.served / every).min(2)], burst, now)
            }
            Limiter::Outage { after, seconds }
                if self.served >= after && self.closed_until.is_none() =>
            {
                self.close(seconds, now)
            }
            Limiter::StickTable { requests, seconds } => self.stick_table(requests, seconds, now),
            Limiter::Evasive => {
                let second = (now + self.phase).floor() - self.phase;
                self.times.retain(|&time| time >= second);
                match self.window(50, 1.0, now) {
                    Decision::Refuse { .. } => self.close(10.0, now),
                    served => served,
                }
            }
            Limiter::Workers { .. } => match self.wait_for_worker(now) {
                Some(delay) => {
                    self.times.retain(|&end| end > now);
                    let place = self.times.partition_point(|&end| end < now + delay + work);
                    self.times.insert(place, now + delay + work);
                    Decision::Serve { delay, remaining: 0, reset: 0.0 }
                }
                None => Decision::Refuse { wait: work },
            },
            Limiter::Both(..) => match self.parts[0].receive(now, work, luck) {
                Decision::Serve { .. } => self.parts[1].receive(now, work, luck),
                refused => refused,
            },
            Limiter::Random(share) if luck < share => Decision::Refuse { wait: 1.0 },
            Limiter::None | Limiter::Outage { .. } | Limiter::Random(_) => SERVE,
        };
        self.served += usize::from(matches!(decision, Decision::Serve { .. }));
        decision
    }

    /// How long a request would stand in the queue. `None` if that is full.
    pub fn wait_for_worker(&self, now: f64) -> Option<f64> {
        let Limiter::Workers { workers, queue } = self.limiter else { return Some(0.0) };
        let ends: Vec<_> = self.times.iter().filter(|&&end| end > now).collect();
        let wait = ends.len().checked_sub(workers).map_or(0.0, |place| ends[place] - now);
        (ends.len() < workers + queue).then_some(wait)
    }

    fn stick_table(&mut self, most: usize, seconds: f64, now: f64) -> Decision {
        let (start, count, before) = match self.period {
            Some(period @ (start, ..)) if now < start + seconds => period,
            Some((start, count, _)) if now < start + 2.0 * seconds => (start + seconds, 0.0, count),
            _ => (now, 0.0, 0.0),
        };
        self.period = Some((start, count + 1.0, before));
        let rate = count + 1.0 + (before * (1.0 - (now - start) / seconds)).floor();
        if rate > most as f64 { Decision::Refuse { wait: seconds } } else { SERVE }
    }

    fn close(&mut self, seconds: f64, now: f64) -> Decision {
        self.closed_until = Some(now + seconds);
        Decision::Refuse { wait: seconds }
    }

    fn bucket(&mut self, rate: f64, burst: f64, now: f64) -> Decision {
        let level = (self.level.0 - (now - self.level.1) * rate).max(0.0);
        if level > burst {
            return Decision::Refuse { wait: (level - burst) / rate };
        }
        self.level = (level + 1.0, now);
        let room = burst - level;
        Decision::Serve { delay: 0.0, remaining: room as usize, reset: (1.0 - room.fract()) / rate }
    }

    /// nginx reads its clock in whole milliseconds, and counts in thousandths of a request.
    fn nginx(&mut self, rate: f64, burst: f64, nodelay: bool, now: f64) -> Decision {
        let millis = (now * 1000.0).floor();
        let excess = (self.level.0 - (rate * (millis - self.level.1)).floor() + 1000.0).max(0.0);
        if excess > burst * 1000.0 {
            return Decision::Refuse { wait: 1.0 / rate };
        }
        self.level = (excess, millis);
        let delay = if nodelay { 0.0 } else { excess / rate / 1000.0 };
        Decision::Serve { delay, remaining: 0, reset: 0.0 }
    }

    fn sliding_window(
        &mut self,
        most: usize,
        seconds: f64,
        counts_refused: bool,
        now: f64,
    ) -> Decision {
        while self.times.pop_front_if(|time| *time <= now - seconds).is_some() {}
        if counts_refused && self.times.len() >= most {
            self.times.push_back(now);
        }
        let next_to_leave = self.times.get(self.times.len().saturating_sub(most));
        self.window(most, next_to_leave.unwrap_or(&now) + seconds - now, now)
    }

    fn window(&mut self, most: usize, reset: f64, mark: f64) -> Decision {
        if self.times.len() >= most {
            return Decision::Refuse { wait: reset };
        }
        self.times.push_back(mark);
        Decision::Serve { delay: 0.0, remaining: most - self.times.len(), reset }
    }
}

impl Limiter {
    /// The time that the limit alone imposes on so many pages, each of which takes `latency`.
    pub fn floor(self, pages: usize, latency: f64) -> f64 {
        let count = pages as f64;
        match self {
            Self::None | Self::Random(_) => 0.0,
            Self::Bucket { rate, burst }
            | Self::Nginx { rate, burst, .. }
            | Self::Ban { rate, burst } => (count - burst - 1.0) / rate,
            Self::FixedWindow { requests, seconds }
            | Self::SlidingWindow { requests, seconds, .. } => {
                ((pages - 1) / requests) as f64 * seconds
            }
            Self::Connections(most) | Self::Workers { workers: most, .. } => {
                count * latency / most as f64
            }
            Self::StickTable { requests, seconds } => count / requests as f64 * seconds,
            Self::Evasive => count / 50.0 - 1.0,
            Self::Both(one, other) => one.floor(pages, latency).max(other.floor(pages, latency)),
            Self::Changing { rate, burst, every, factors } => {
                let gap =
                    |page: usize| (1.0 / rate / factors[(page / every).min(2)]).max(latency / 8.0);
                (burst as usize + 1..pages).map(gap).sum()
            }
            Self::Outage { seconds, .. } => seconds + count * latency / 8.0,
        }
    }
}
