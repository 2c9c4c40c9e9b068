"""What a job's reviews come to: each cell's label, and how far the raters agree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations

from venmorph.core.flags import count
from venmorph.core.types import Record
from venmorph.labels import label_meant
from venmorph.stats.donors import Estimate
from venmorph.stats.raters import cohen_kappa, fleiss_kappa
from venmorph_app.jobs.reviews import Review, person

Interval = tuple[float, float] | None


class Standing(Record):
    """Each rater's last word on one cell, under the first spelling of their name."""

    reviews: tuple[Review, ...]
    majority: str | None
    """The label that more than half of them gave. Null for a tie."""


class PairAgreement(Record):
    raters: tuple[str, str]
    n_cells: int
    cohen_kappa: float | None
    interval: Interval


class Agreement(Record):
    """How well the named raters agree. Intervals are 95 %."""

    n_cells_rated_twice: int
    fleiss_kappa: float | None
    """Null while it is undefined: no cell has two raters, or only one label is in use."""
    interval: Interval
    pairs: tuple[PairAgreement, ...]

    def sentence(self, answers: str) -> str:
        def told(kappa: float | None, interval: Interval) -> str:
            return (
                f"{kappa:.2f} ({interval[0]:.2f} to {interval[1]:.2f})" if interval else "undefined"
            )

        pairs = "; ".join(
            f"{' and '.join(p.raters)} {told(p.cohen_kappa, p.interval)}, n = {p.n_cells}"
            for p in self.pairs
        )
        return (
            f"On the {answers} answers for {count(self.n_cells_rated_twice, 'cell')} with several "
            f"raters, Fleiss' kappa was {told(self.fleiss_kappa, self.interval)}. "
            f"Cohen's kappa: {pairs}."
        )


class Progress(Record):
    """How far one named rater has got."""

    rater: str
    n_rated: int
    n_blind: int
    has_seen_all: bool
    """The job's own page was opened under this name, so no new answer is blind."""


class Reviews(Agreement):
    """A job's reviews, and the agreement of the raters' final answers."""

    reviews: tuple[Review, ...]
    """All of them, oldest first."""
    standing: dict[int, Standing]
    """By cell."""
    raters: tuple[Progress, ...]
    blind: Agreement
    """Of the last answers given before the verdict was seen. Nothing later changes them."""

    def sentences(self) -> Iterator[str]:
        kinds = {"blind": self.blind, "final": self}
        yield from (of.sentence(answers) for answers, of in kinds.items() if of.pairs)
        if self.blind.pairs:
            yield "Blind answers were given without the file's name, the verdict or other answers."
        if self.blind.pairs or self.pairs:
            yield (
                "Each kappa has a 95 % interval: Wilson's for the observed agreement, with chance "
                "agreement taken as fixed."
            )


def spellings(history: Sequence[Review]) -> dict[str, str]:
    return {person(review.rater): review.rater for review in reversed(history)}


def standing(history: Sequence[Review], only_blind: bool = False) -> dict[int, Standing]:
    spelt = spellings(history)
    latest = defaultdict[int, dict[str, Review]](dict)
    for review in (review for review in history if review.blind or not only_blind):
        name = spelt[person(review.rater)]
        latest[review.cell][name] = review.model_copy(
            update={"rater": name, "label": label_meant(review.label)}
        )
    kept = {cell: [r for r in of.values() if not r.withdrawn] for cell, of in latest.items()}
    return {
        cell: Standing(reviews=reviews, majority=_majority(reviews))
        for cell, reviews in sorted(kept.items())
        if reviews
    }


def with_agreement(history: Sequence[Review], have_seen_all: Collection[str] = ()) -> Reviews:
    final = standing(history)
    blind = standing(history, only_blind=True)
    n_rated, n_blind = (
        Counter(review.rater for cell in of.values() for review in cell.reviews)
        for of in (final, blind)
    )
    return Reviews(
        **dict(_agreement(final.values())),
        reviews=history,
        standing=final,
        raters=[
            Progress(
                rater=name,
                n_rated=n_rated[name],
                n_blind=n_blind[name],
                has_seen_all=key in have_seen_all,
            )
            for key, name in sorted(spellings(history).items())
            if name
        ],
        blind=_agreement(blind.values()),
    )


def _majority(reviews: list[Review]) -> str | None:
    label, n = Counter(review.label for review in reviews).most_common(1)[0]
    return label if 2 * n > len(reviews) else None


def _agreement(cells: Iterable[Standing]) -> Agreement:
    named = [{r.rater: r.label for r in cell.reviews if r.rater} for cell in cells]
    shared: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for labels in named:
        for first, second in combinations(sorted(labels), 2):
            shared[first, second].append((labels[first], labels[second]))
    fleiss = fleiss_kappa([list(labels.values()) for labels in named])
    return Agreement(
        n_cells_rated_twice=sum(len(labels) > 1 for labels in named),
        fleiss_kappa=fleiss.mean,
        interval=_interval(fleiss),
        pairs=[
            PairAgreement(
                raters=raters, n_cells=len(both), cohen_kappa=cohen.mean, interval=_interval(cohen)
            )
            for raters, both in sorted(shared.items())
            for cohen in [cohen_kappa(*zip(*both, strict=True))]
        ],
    )


def _interval(kappa: Estimate) -> Interval:
    return None if kappa.low is None or kappa.high is None else (kappa.low, kappa.high)
