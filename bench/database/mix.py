"""The use of the locks while checks come at a steady rate, and some bring an entry."""

from bench.speed import measure

from . import meter, nodes
from .due import Round
from .meter import LockUse
from .setup import Setup, verdict
from .sites import BUSY_ONE_IN

SECONDS = 10
ENTRIES = 2
MOST_SHARE = 0.5


def cells(lock: LockUse, seconds: float) -> list[str]:
    hold = f"{lock.seconds / lock.times * 1e3:.2f}" if lock.times else "–"
    return [f"{lock.seconds / seconds:.1%}", f"{lock.times / seconds:.1f}", hold]


def steady(setup: Setup) -> None:
    feeds, sites = setup.scaled(round(setup.rate * SECONDS)), setup.sites
    urls, rate = sites.feeds(range(feeds)), feeds / SECONDS
    busy = sum("/busy/" in url for url in urls)
    sites.publish(calm=ENTRIES, busy=ENTRIES)
    setup.prepare(urls)
    sites.publish(busy=ENTRIES + 1)
    measure.table(
        f"{rate:,.0f} checks a second on {min(feeds, sites.count):,} sites, "
        f"one in {BUSY_ONE_IN} with a new entry",
        *["round trip, ms", "nodes", "checks a second", "server cores"],
        *["write lock in use", "taken a second", "mean hold, ms"],
        *["position lock in use", "taken a second", "mean hold, ms"],
        *["both taken a second, by statements", "goals"],
    )
    for _, away in setup.distances(2.4):
        for count in setup.nodes:
            with nodes.cluster(setup, away, count) as cluster:
                cluster.settle()
                round_ = Round.begin(setup, cluster, SECONDS)
                with meter.measuring(setup.postgres) as spent:
                    checked, seconds = round_.finish(SECONDS + setup.limit, busy)
            held = max(spent.write_lock.seconds, spent.position_lock.seconds)
            verdicts = [
                verdict("keeps up", checked / seconds > 0.9 * rate),
                verdict(
                    f"each under {MOST_SHARE:.0%}", held < MOST_SHARE * spent.seconds
                ),
            ]
            measure.row(
                *[str(away), str(count), f"{checked / seconds:,.0f}"],
                f"{spent.totals['cpu'] / spent.seconds:.2f}",
                *cells(spent.write_lock, spent.seconds),
                *cells(spent.position_lock, spent.seconds),
                f"{spent.totals['locks'] / spent.seconds:.1f}",
                "; ".join(verdicts),
            )
    print(meter.SAMPLING_NOTE)
