"""What a forward selection did, for the methods text."""

from elmscreen.learners.selection import Selection
from elmscreen.methods.sfs.search import FIRST_PREFIXES
from elmscreen.methods.sfs.settings import SfsSettings
from elmscreen.problems import counted
from elmscreen.prose import Prose

FORWARD_SELECTION = (
    "Peng et al. (2013). Extreme learning machine-based classification of ADHD using brain "
    "structural MRI data. PLoS ONE 8(11):e79476."
)


def describe(prose: Prose, settings: SfsSettings, selection: Selection) -> None:
    record, n_paths = selection.record, len(selection.masks)
    prose.say(
        "Features were ranked by F-score and chosen by forward selection "
        f"({prose.cite(FORWARD_SELECTION)}), on the leave-one-out {settings.criterion} of a "
        f"network with {settings.n_hidden} hidden nodes."
    )
    if settings.rerank:
        prose.say(
            "At each step the candidates were ranked anew by partial correlation; one outside the "
            f"best {max(FIRST_PREFIXES, settings.n_candidates or 0)} F-scores was tried only if "
            "this was significant after Bonferroni's correction."
        )
    if n_pairs := record["n_pairs"]:
        prose.say(f"{counted(n_pairs, 'pair')} that mattered only jointly entered first.")
    drawn = record["round_people"]
    who = "everyone" if drawn == record["n_people"] else f"about {drawn:,} people"
    prose.say(
        f"The screening kept the {counted(int(selection.selected.sum()), 'feature')} chosen on "
        f"{counted(n_paths, 'path')}, {'each ' * (n_paths > 1)}on {who}."
    )
