"""From the ballots of one language and one detector to what can be claimed, and where."""

from collections import defaultdict
from collections.abc import Callable

from lorebook.conventions.model import Ballot, Convention, Detector, Shares
from lorebook.conventions.selection import File, by_subtree
from lorebook.conventions.settings import Setting

EXAMPLES = 3
_SUBTREE_NEEDS = 5
"""Among many small subtrees, some would differ by chance."""
_FOLLOWS = 0.5


def claims(
    detector: Detector,
    ballots: dict[File, Ballot],
    read: int,
    stated: Callable[[str, list[File]], Setting | None],
) -> list[Convention]:
    def within(subtree: str, files: list[File], needs: int) -> list[Convention]:
        cast = {file: ballots[file] for file in files}
        return _claims(detector._replace(needs=needs), cast, subtree, stated(subtree, files))

    def departs(files: list[File]) -> bool:
        shares = _count(detector, {file: ballots[file] for file in files})[1]
        return not whole or any(shares.get(claim.value, 0) < _FOLLOWS for claim in whole)

    whole = within("", list(ballots), max(detector.needs, int(read * detector.needs_a_file)))
    parts = [
        claim
        for subtree, files in sorted(by_subtree(ballots).items())
        if subtree and departs(files)
        for claim in within(subtree, files, max(detector.needs, _SUBTREE_NEEDS))
    ]
    if whole:
        return whole + [each for each in parts if each.value not in {claim.value for claim in whole}]
    # One tidy corner of mixed code is no convention. An idiom has no rival, so it may hold in one place.
    return parts if len({each.value for each in parts}) > 1 or detector.key == "idiom" else []


def _claims(
    detector: Detector, ballots: dict[File, Ballot], subtree: str, setting: Setting | None
) -> list[Convention]:
    samples, shares = _count(detector, ballots)
    values, basis = detector.decide(shares) if samples >= detector.needs else [], "code"
    # A setting that the code clearly goes against is not in force.
    # Nor is one in a subtree where no file follows it, which is usually a test of the formatter.
    if setting and (not values or setting.value in values) and (not subtree or setting.value in shares):
        values, basis = [setting.value], setting.path
    language = next(iter(ballots)).language
    return [
        Convention(
            language,
            detector.key,
            value,
            round(shares.get(value, 0.0), 2),
            samples,
            _examples(ballots, value),
            subtree,
            basis,
        )
        for value in values
    ]


def _count(detector: Detector, ballots: dict[File, Ballot]) -> tuple[int, Shares]:
    samples = 0
    votes: Shares = defaultdict(float)
    for sightings, agreeing in ballots.values():
        weight = min(sightings, detector.votes)
        samples += weight
        for value, count in agreeing.items():
            votes[value] += weight * count / sightings
    return samples, {value: round(count / samples, 6) for value, count in votes.items()}


def _examples(ballots: dict[File, Ballot], value: str) -> list[str]:
    ranked = sorted(
        (-each.agreeing[value], file.path) for file, each in ballots.items() if value in each.agreeing
    )
    return [path for _, path in ranked[:EXAMPLES]]
