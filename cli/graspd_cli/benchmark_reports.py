"""What `graspd benchmark` shows: progress, pictures, and results as text or JSON."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graspd import InvalidInput

if TYPE_CHECKING:
    from graspd_sim.benchmark import carries, cup_twins, scores


_NAMES = {
    "gsr": "grasp success rate",
    "dr": "declutter rate",
    "touched": "touched on the way in",
    "steady": "steady carries",
    "borne": "sealed and borne",
    "mean_score": "mean score",
    "cleared": "cleared",
    "pickable": "pickable objects carried steadily",
    "offered": "pickable objects offered a grasp",
}


def watch[Played](playing: Iterable[Played], title: str, total: int) -> Iterable[Played]:
    from rich.console import Console
    from rich.progress import track

    from graspd_models.runtime.titles import plain

    return track(playing, plain(title), total=total, console=Console(stderr=True))


def watch_carries(
    playing: Iterable[carries.Round], title: str, total: int, pictures: Path | None
) -> list[carries.Round]:
    """Failures are drawn as they come, so that their frames do not pile up in memory."""
    from graspd_tools.failure_pictures import draw_failure
    from graspd_tools.pictures import save_pictures

    if pictures and pictures.exists() and (not pictures.is_dir() or any(pictures.iterdir())):
        raise InvalidInput(f"--pictures: {pictures} is not an empty folder; name a new one")
    rounds = []
    for played in watch(playing, title, total):
        while pictures and played.failures:
            sight = played.failures.pop()
            picture = draw_failure(sight.caption, sight.frame, sight.hand, sight.truth, sight.click)
            save_pictures([picture], pictures / f"{sight.name}.png")
        rounds.append(played)
    return rounds


def report_clutter(rounds: Sequence[scores.Round], as_json: bool) -> None:
    from graspd_sim.benchmark.scores import count_faults, score

    rates, faults = score(rounds), count_faults(rounds)
    if as_json:
        print(json.dumps({**rates, "faults": faults, "attempts": [a._asdict() for r in rounds for a in r.attempts]}))
        return
    _print_rates(rates)
    print("faults:", _list_counts(faults) or "none")


def report_clearing(rounds: Sequence[carries.Round], as_json: bool) -> None:
    summary = _summarise(rounds, "cleared")
    if as_json:
        print(json.dumps(summary))
    else:
        _print_summary(summary)


def report_twins(rounds: Sequence[carries.Round], as_json: bool) -> None:
    from graspd_sim.benchmark.twins import group_of

    groups: dict[str, list[carries.Round]] = {}
    for each in rounds:
        groups.setdefault(group_of(each.name), []).append(each)
    summaries = {group: _summarise(members, "pickable") for group, members in groups.items()}
    if as_json:
        print(json.dumps(summaries))
        return
    for group, summary in summaries.items():
        print(f"{group} (frames: {len(groups[group])})")
        _print_summary(summary, indent="  ")


def report_cup_twins(frames: Sequence[cup_twins.Tried], as_json: bool) -> None:
    from graspd_sim.benchmark.cup_twins import place_of, score

    places: dict[str, list[cup_twins.Tried]] = {}
    for each in frames:
        places.setdefault(place_of(each.name), []).append(each)
    if as_json:
        rows = {place: [each._asdict() for each in own] for place, own in places.items()}
        print(json.dumps({place: {**score(own), "frames": rows[place]} for place, own in places.items()}))
        return
    for place, own in places.items():
        print(f"{place} (frames: {len(own)})")
        _print_rates({name: rate for name, rate in score(own).items() if rate["of"]}, indent="  ")
        outcomes = Counter(outcome for each in own for outcome in each.outcomes)
        print(f"  outcomes: {_list_counts(outcomes) or 'none'}; {sum(not each.outcomes for each in own)} with no grasp")


def _summarise(rounds: Sequence[carries.Round], taken: str) -> dict[str, Any]:
    from graspd_sim.benchmark.carries import count_outcomes, score

    return {
        **score(rounds, taken),
        "outcomes": count_outcomes(rounds),
        "nothing_offered": sum(each.empty_plans for each in rounds),
        "attempts": [{"round": each.name, **attempt._asdict()} for each in rounds for attempt in each.attempts],
    }


def _print_summary(summary: Mapping[str, Any], indent: str = "") -> None:
    _print_rates({name: rate for name, rate in summary.items() if name in _NAMES and rate["of"]}, indent)
    if len(used := Counter(attempt["gripper"] for attempt in summary["attempts"])) > 1:
        print(f"{indent}attempts: {_list_counts(used)}")
    print(f"{indent}outcomes: {_list_counts(summary['outcomes'])}; {summary['nothing_offered']} looks with no grasp")


def _print_rates(rates: Mapping[str, scores.Rate], indent: str = "") -> None:
    for name, rate in rates.items():
        print(
            "{}{}: {percent:.1f}% of {of} (95% interval {low:.1f} to {high:.1f})".format(indent, _NAMES[name], **rate)
        )


def _list_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())
