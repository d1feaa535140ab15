"""What a screening by KFS-ELM did, for the methods text."""

from elmscreen.arrays import Arrays
from elmscreen.learners.selection import Selection
from elmscreen.methods.kfs.settings import KfsSettings
from elmscreen.problems import counted
from elmscreen.prose import Prose

KFS_ELM = (
    "Lu et al. (2022). A novel key features screening method based on extreme learning machine "
    "for Alzheimer's disease study. Frontiers in Aging Neuroscience 14:888575."
)
_FOCUS = (
    "Radhakrishnan et al. (2024). Mechanism for feature learning in neural networks and "
    "backpropagation-free machine learning models. Science 383:1461-1467."
)


def describe(
    prose: Prose,
    settings: KfsSettings,
    selection: Selection,
    rounds: Arrays,
    n_focus_steps: int,
    n_people: int,
) -> None:
    """``rounds`` holds the rounds' records, and ``n_people`` is how many they could draw from."""
    fewest, most = int(rounds["n_candidates"].min()), int(rounds["n_candidates"].max())
    candidates = f"{fewest:,} to " * (fewest < most) + counted(most, "network")
    prose.say(
        f"Features were screened by KFS-ELM ({prose.cite(KFS_ELM)}). In each of "
        f"{counted(len(selection.masks), 'round')}, the best of {candidates} with "
        f"{settings.n_hidden:,} hidden nodes was pruned for as long as its accuracy did not fall; "
        "a feature's weight is the number of rounds that kept it."
    )
    if (drawn := int(rounds["n_people"].max())) < n_people:
        prose.say(f"Each round drew {drawn:,} people.")
    if n_focus_steps:
        prose.say(
            f"Before pruning, inputs were rescaled by up to {counted(n_focus_steps, 'step')} of "
            f"a kernel model's mean squared gradient (after {prose.cite(_FOCUS)})."
        )
    n_screened = int(selection.selected.sum())
    if n_screened < (selection.weights > 0).sum():
        prose.say(f"The screening kept the {n_screened:,} heaviest.")
    else:
        prose.say(f"The screening kept all {n_screened:,} that survived any round.")
