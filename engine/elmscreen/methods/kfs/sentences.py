"""What a screening by KFS-ELM did, for the methods text."""

from elmscreen.arrays import Arrays
from elmscreen.learners.selection import Selection
from elmscreen.methods.kfs.screening import PATIENCE
from elmscreen.methods.kfs.settings import FEWEST_INPUTS, MOST_INPUTS, KfsSettings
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
    n_people: int,
) -> None:
    """``rounds`` holds the rounds' records, and ``n_people`` is how many they could draw from."""
    fewest, most = int(rounds["n_candidates"].min()), int(rounds["n_candidates"].max())
    candidates = f"{fewest:,} to " * (fewest < most) + counted(most, "network")
    prose.say(
        "Features were screened by pruning extreme learning machines "
        f"(KFS-ELM; {prose.cite(KFS_ELM)}). In each of "
        f"{counted(len(selection.masks), 'round')}, the best of {candidates} with "
        f"{settings.n_hidden:,} hidden nodes was pruned for as long as its accuracy did not fall; "
        "a feature's weight is the number of rounds that kept it."
    )
    prose.say(
        "Networks were trained on a random half of a round's people and validated on the other; "
        "inputs and then hidden nodes were removed in sweeps, until none could go."
    )
    if settings.n_rounds is None:
        prose.say(
            f"Rounds were added until their union had not improved for {PATIENCE}, up to "
            f"{settings.max_rounds:,}."
        )
    if (drawn := int(rounds["n_people"].max())) < n_people:
        prose.say(f"Each round drew {drawn:,} people.")
    if settings.focus_steps:
        most = min(MOST_INPUTS, selection.gains.size)
        taken = f"strongest {FEWEST_INPUTS} to {most}" if most > FEWEST_INPUTS else "features"
        prose.say(
            "Each feature was scaled by the share of the label's variance that it explained. "
            f"Rounds took the {taken}, and tried the weakest for removal first. Up to "
            f"{counted(settings.focus_steps, 'step')} could refine these scales, if an inner "
            "validation favoured it."
        )
    if n_pairs := selection.record["n_pairs"]:
        prose.say(f"{counted(n_pairs, 'pair')} that mattered only jointly counted as wholes.")
    if n_steps := selection.record["n_steps"]:
        prose.say(
            f"Features that helped jointly were raised by {counted(n_steps, 'step')} of a kernel "
            f"model's mean squared gradient (after {prose.cite(_FOCUS)})."
        )
    n_screened = int(selection.selected.sum())
    if n_screened < (selection.weights > 0).sum():
        prose.say(f"The screening kept the {n_screened:,} heaviest.")
    else:
        prose.say(f"The screening kept all {n_screened:,} that survived any round.")
