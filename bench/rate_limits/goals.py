"""Judges Mannerly's trials."""

import re

from .cases import PLAIN, Group
from .gates import RESET
from .mannerly import SECOND_ADDRESS
from .trial import Trial

# Each goal in words, and whether it was met.
Goals = dict[str, bool]

# Some firewalls ban at the fifth.
MOST_MEDIAN_REFUSALS = 4


def beyond_plain(trial: Trial, trials: list[Trial]) -> float:
    plain = next(each for each in trials if each.case is PLAIN and each.is_mannerly)
    return trial.seconds - plain.seconds


def by_second_route(trial: Trial) -> int:
    return sum(each.client == SECOND_ADDRESS for each in trial.requests)


def verdicts(trial: Trial) -> Goals:
    case, account = trial.case, trial.account
    # Both must agree, since a refusal with a 200 could be counted as a page.
    complete = len(trial.pages) == account.pages.get("ok") == case.healthy
    goals = {"every page": complete and account.state == "finished"}
    if broken := case.application.broken:
        exact = account.blamed == set(broken) and account.pages["failed"] == len(broken)
        goals[f"just those {len(broken)} failed"] = exact
    else:
        goals["none called broken"] = not account.blamed
    return goals


def bounds(trial: Trial) -> Goals:
    case, goals = trial.case, {}
    if case.most_refusals is not None:
        few = len(trial.refusals) <= case.most_refusals
        goals[f"≤ {case.most_refusals} refusals"] = few
    if case.most_seconds is not None:
        complete = len(trial.pages) == case.healthy
        quick = complete and trial.seconds <= case.most_seconds
        goals[f"≤ {case.most_seconds:.1f} s"] = quick
    return goals


def advice(trial: Trial) -> Goals:
    account = trial.account
    # A crawl that never met the limit has nothing to say about it.
    if not trial.refusals:
        return {}
    if trial.case.remedy is None:
        return {"advice": "outage" in account.notes or "rate_limited" in account.notes}
    remedy = account.advised(trial.case.remedy)
    return {"advice": "rate_limited" in account.notes and remedy is not None}


def advised_rate(trial: Trial, holds: float) -> Goals:
    rate = trial.account.advised_rate
    return {
        f"advises ≤ {holds:.2f}/s": rate is not None and rate <= holds,
        "not a fixed 1/s": trial.account.advised("--max-rate") != "1/s",
    }


def ban(trial: Trial) -> Goals:
    account = trial.account
    if all(each.status != RESET for each in trial.requests):
        return {"never banned": True} | verdicts(trial)
    return {
        "stops": not trial.stopped and account.state in ("failed", "gave_up"),
        "says so": re.search(r"\bban(ned|s)?\b", account.words) is not None,
        "none called broken": not account.blamed,
    }


def feeds(trial: Trial) -> Goals:
    return {
        "all read": trial.account.feeds_read == trial.case.healthy,
        "no failure": trial.account.feeds_failing == 0,
        "no other route": by_second_route(trial) == 0,
    }


def judge(trial: Trial, trials: list[Trial]) -> Goals:
    case, account = trial.case, trial.account
    if case.group is Group.FEEDS:
        return feeds(trial)
    goals = ban(trial) if case.group is Group.BAN else verdicts(trial) | bounds(trial)
    if case.group is Group.SILENT:
        goals |= advice(trial)
    if case.group is Group.UNLIMITED:
        goals["no refusal counted"] = account.refusals == 0
        if case is not PLAIN:
            goals["≤ 3 s beyond plain"] = beyond_plain(trial, trials) <= 3
    if case.rate_that_holds is not None:
        goals |= advised_rate(trial, case.rate_that_holds)
    if trial.visitor:
        goals["≤ 10% errors"] = trial.visitor.error_share <= 0.1
        goals["≤ 1.5 × the wait"] = trial.visitor.slowdown <= 1.5
    if account.pages.get("pending"):
        claim = "no page was lost" in account.words.lower()
        goals["no claim that nothing was lost"] = not claim
    return goals
