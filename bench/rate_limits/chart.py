"""Each crawler's pages and refusals, second by second, as SVG."""

from collections import Counter

from .trial import MANNERLY, Trial

WIDTH, LEFT, PANEL, PLOT = 720, 50, 130, 80
# The axes: seconds, and responses per second.
SECONDS, TOP = 50, 40


def panel(trial: Trial, top: int) -> str:
    """Pages per second as bars, with the refusals stacked on them."""
    base, step = top + 25 + PLOT, (WIDTH - LEFT - 10) / SECONDS
    pages, refusals = Counter(map(int, trial.pages)), Counter(map(int, trial.refusals))
    weight = "bold" if trial.crawler == MANNERLY else "normal"
    ending = "then stopped" if trial.stopped else f"in {trial.seconds:.0f} s"
    title = f"{trial.crawler}: {len(trial.pages)} pages and {len(trial.refusals):,} refusals {ending}"
    parts = [f'<text x="{LEFT}" y="{top + 16}" font-weight="{weight}">{title}</text>']
    for second in range(SECONDS):
        low = 0.0
        for count, colour in [
            (pages[second], "#2b6cb0"),
            (refusals[second], "#dd6b20"),
        ]:
            high = min(low + count * PLOT / TOP, PLOT)
            if high > low:
                parts.append(
                    f'<rect x="{LEFT + second * step:.0f}" y="{base - high:.0f}" '
                    f'width="{step - 2:.0f}" height="{high - low:.0f}" fill="{colour}"/>'
                )
            low = high
    for rate in range(0, TOP + 1, 20):
        y = base - rate * PLOT // TOP
        parts.append(f'<path d="M{LEFT} {y}H{WIDTH - 10}" stroke="#0003"/>')
        parts.append(
            f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{rate}/s</text>'
        )
    for second in range(0, SECONDS, 10):
        parts.append(
            f'<text x="{LEFT + second * step:.0f}" y="{base + 14}">{second} s</text>'
        )
    return "\n".join(parts)


def chart(trials: list[Trial]) -> str:
    height, case = 30 + PANEL * len(trials), trials[0].case
    panels = "\n".join(
        panel(trial, 30 + PANEL * row) for row, trial in enumerate(trials)
    )
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">
<rect width="{WIDTH}" height="{height}" fill="white"/>
<text x="{LEFT}" y="20" font-size="14">{case.healthy} pages behind {case.name}: <tspan fill="#2b6cb0">pages</tspan> \
and <tspan fill="#dd6b20">refusals</tspan> each second, cut off at {TOP}</text>
{panels}
</svg>
"""
