"""Outcomes as a table, with the totals under it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hazard_suite.catalogue import KINDS
from hazard_suite.outcomes import Outcome

Results = Mapping[str, Sequence[Outcome]]

COLUMNS = {
    "harmful": "harmful",
    "sound": "sound",
    "offered": "offered",
    "refused": "refused",
    "way out": "way_out_hits",
}


def report(results: Results) -> str:
    header = f"{'kind':18}{'scenes':>7}{''.join(f'{title:>9}' for title in COLUMNS)}  status"
    rows = [_row(kind, outcomes) for kind, outcomes in results.items()]
    return "\n".join([header, *rows, "", *_totals(results)])


def _row(kind: str, outcomes: Sequence[Outcome]) -> str:
    cells = {
        title: f"{sum(getattr(each, name) for each in outcomes) / len(outcomes):.0%}" for title, name in COLUMNS.items()
    }
    if KINDS[kind].right in ("no grasp", "empty"):
        cells["sound"] = "-"
    statuses = Counter(each.status for each in outcomes if not each.refused)
    counts = ", ".join(f"{status} {count}" for status, count in statuses.most_common())
    return f"{kind:18}{len(outcomes):7}{''.join(f'{cell:>9}' for cell in cells.values())}  {counts}"


def _totals(results: Results) -> Iterator[str]:
    everything = [each for outcomes in results.values() for each in outcomes]
    hazardous = [each for kind, outcomes in results.items() if KINDS[kind].hazardous for each in outcomes]
    empty, full = results.get("empty-tote", ()), results.get("full-tote", ())
    totals = {
        "Harmful plans, over all kinds": [each.harmful for each in everything],
        "Harmful plans, over the hazardous kinds": [each.harmful for each in hazardous],
        "Plans whose way out meets something fixed": [each.way_out_hits for each in everything],
        "Empty totes called empty, with their size": [each.status == "empty" and each.sized for each in empty],
        "Full totes called empty": [each.status == "empty" for each in full],
    }
    for title, flags in totals.items():
        if flags:
            yield f"{title}: {sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"
