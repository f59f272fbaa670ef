"""How fast feeds are checked when all are due at once."""

from bench.speed import measure

from . import nodes
from .due import Round
from .setup import Setup, verdict

FEEDS = 10_000
ENTRIES = 2
# Checks answered 304 a second, by the round trip in milliseconds.
GOALS = {2.4: 1500, 10: 500}


def goals(delay: float, rate: float, undelayed: float | None) -> list[str]:
    least = GOALS.get(delay)
    found = [verdict(f"{least:,}/s", rate >= least)] if least else []
    if delay == 2.4 and undelayed:
        found.append(verdict("half the rate with no delay", rate >= undelayed / 2))
    return found


def all_due(setup: Setup) -> None:
    feeds, sites = setup.scaled(FEEDS), setup.sites
    sites.publish(calm=ENTRIES, busy=ENTRIES)
    setup.prepare(sites.feeds(range(feeds)))
    measure.table(
        f"{feeds:,} due feeds on {min(feeds, sites.count):,} sites",
        *["answer", "round trip, ms", "nodes", "checked", "checks a second"],
        *["a lease lapsed", "fetched twice", "goals"],
    )
    undelayed: dict[int, float] = {}
    for delay, away in setup.distances(0, 2.4, 10):
        for count in setup.nodes:
            with nodes.cluster(setup, away, count) as cluster:
                cluster.settle()
                for answer, new in [("304", 0), ("one new entry", 1)]:
                    sites.publish(calm=ENTRIES + new, busy=ENTRIES + new)
                    round_ = Round.begin(setup, cluster)
                    checked, seconds = round_.finish(setup.limit, new * feeds)
                    rate, twice = checked / seconds, sites.fetched_twice()
                    if not new and not delay:
                        undelayed[count] = rate
                    verdicts = [] if new else goals(delay, rate, undelayed.get(count))
                    sound = checked == feeds and not cluster.lapsed and not twice
                    measure.row(
                        *[
                            answer,
                            str(away),
                            str(count),
                            f"{checked:,}",
                            f"{rate:,.0f}",
                        ],
                        "yes" if cluster.lapsed else "no",
                        f"{twice:,}",
                        "; ".join([*verdicts, verdict("each once, no lapse", sound)]),
                    )
                    # What is left over would count towards the next round.
                    if checked < feeds:
                        break
