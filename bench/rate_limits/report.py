"""The results, as Markdown tables."""

from statistics import median

from . import goals
from .cases import STOCK_HAPROXY, STOCK_NGINX, Group
from .trial import MANNERLY, WITH_RETRY_AFTER, Trial

# A cell for each column's title.
Row = dict[str, str]

LEGEND = "Each cell: pages fetched · refusals · time ÷ floor.\n\n"


def table(rows: list[Row]) -> str:
    header = list(dict.fromkeys(title for row in rows for title in row))
    cells = [[row.get(title, "") for title in header] for row in rows]
    lines = [header, ["---"] * len(header), *cells]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def ratio(trial: Trial) -> str:
    if trial.stopped:
        return "stopped"
    if len(trial.pages) < trial.case.healthy:
        return "–"
    return f"{trial.seconds / trial.case.floor:.2f}"


def visits(trial: Trial) -> str:
    if trial.visitor is None:
        return ""
    errors = f"{trial.visitor.errors} of {len(trial.visitor.visits)}"
    share, slowdown = trial.visitor.error_share, trial.visitor.slowdown
    return f"{errors} errors ({share:.0%}), {slowdown:.2f} × the wait"


def cell(trial: Trial) -> str:
    figures = f"{len(trial.pages):,} · {len(trial.refusals):,} · {ratio(trial)}"
    return f"{figures}; visitor: {visits(trial)}" if trial.visitor else figures


def said(trial: Trial) -> Row:
    """The columns that are Mannerly's own word."""
    account = trial.account
    ending = "stopped" if trial.stopped else f"exit {account.exit_status}"
    if trial.case.group is Group.FEEDS:
        feeds = f"{account.feeds_read} read, {account.feeds_failing} failing"
        return {"it says": f"{ending}: {feeds}"}
    counts = [f"{count} {status}" for status, count in account.pages.items() if count]
    counts.append(f"{account.refusals} refusals")
    flags = [
        f"{flag} {value}"
        for flag in ("--max-rate", "--connections")
        if (value := account.advised(flag))
    ]
    return {
        "it says": f"{account.state}, {ending}: {', '.join(counts)}",
        "it advises": " ".join(flags),
    }


def judged_row(trial: Trial, trials: list[Trial]) -> Row:
    case = trial.case
    suffix = ", Retry-After" if trial.crawler == WITH_RETRY_AFTER else ""
    row = {
        "case": case.name + suffix,
        "served": f"{len(trial.pages):,}",
        "refusals": f"{len(trial.refusals):,}",
        "time": f"{trial.seconds:.1f} s",
        "floor": f"{case.floor:.1f} s",
        "÷ floor": ratio(trial),
    }
    if case.group is Group.UNLIMITED:
        row["beyond plain"] = f"{goals.beyond_plain(trial, trials):+.1f} s"
    if case.group is Group.FEEDS:
        row["from the second address"] = str(goals.by_second_route(trial))
    if trial.visitor:
        row["visitor"] = visits(trial)
    judged = goals.judge(trial, trials)
    marked = [f"{'✓' if met else '✗'} {goal}" for goal, met in judged.items()]
    verdict = "met" if all(judged.values()) else "**MISSED**"
    return row | said(trial) | {"goals": ", ".join(marked), "verdict": verdict}


def median_refusals(trials: list[Trial]) -> str:
    text = ""
    for crawler in (MANNERLY, WITH_RETRY_AFTER):
        middle = median(
            len(each.refusals) for each in trials if each.crawler == crawler
        )
        verdict = "met" if middle <= goals.MOST_MEDIAN_REFUSALS else "**MISSED**"
        goal = f"goal ≤ {goals.MOST_MEDIAN_REFUSALS}: {verdict}"
        text += f"\n{crawler}: a median of {middle:g} refusals ({goal}).\n"
    return text


def comparison(trials: list[Trial]) -> str:
    """A row for each case that the peers ran, and a column for each crawler."""
    compared = {each.case.name for each in trials if not each.is_mannerly}
    rows: dict[str, Row] = {}
    for trial in trials:
        case = trial.case
        if case.name in compared:
            first = {"case": case.name, "floor": f"{case.floor:.1f} s"}
            rows.setdefault(case.name, first)[trial.crawler] = cell(trial)
    return LEGEND + table(list(rows.values())) if rows else ""


def headline(trials: list[Trial]) -> str:
    """A row for each crawler, on the two commonest limiters."""
    rows: dict[str, Row] = {}
    for trial in trials:
        if trial.case in (STOCK_NGINX, STOCK_HAPROXY):
            row = rows.setdefault(trial.crawler, {"": trial.crawler})
            row[trial.case.name] = cell(trial)
    return LEGEND + table(list(rows.values())) if rows else ""


def results(trials: list[Trial]) -> str:
    ours = [each for each in trials if each.is_mannerly]
    sections = {}
    for group in Group:
        if members := [each for each in ours if each.case.group is group]:
            text = table([judged_row(each, trials) for each in members])
            if group is Group.BUCKET:
                text += median_refusals(members)
            sections[group.value] = text
    sections["Beside other crawlers"] = comparison(trials)
    sections["Stock nginx and HAProxy"] = headline(trials)
    met = sum(all(goals.judge(each, trials).values()) for each in ours)
    parts = [f"## {title}\n\n{text}\n" for title, text in sections.items() if text]
    return "".join(parts) + f"{met} of {len(ours)} trials met all their goals.\n"
