"""What a forward selection did, for the methods text."""

from elmscreen.learners.selection import Selection
from elmscreen.methods.sfs.search import FIRST_PREFIXES, MOST_RERANKED_STEPS, POOL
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
    if settings.n_candidates is None:
        prose.say(
            f"The candidates were the best-scoring prefix of the first {FIRST_PREFIXES} ranks."
        )
    else:
        pool = f", of the {POOL} best F-scores" * settings.rerank
        prose.say(f"A step tried at most {counted(settings.n_candidates, 'candidate')}{pool}.")
    ends = ["when no candidate was left"]
    ends += [f"after {settings.patience} steps without gain"] * (settings.patience is not None)
    ends += [f"after {MOST_RERANKED_STEPS} steps in all"] * settings.rerank
    prose.say(
        f"A path ended {', or '.join(ends)}, and its best subset was kept. The network had a "
        f"ridge of {settings.search_ridge:g}."
    )
    if n_pairs := record["n_pairs"]:
        prose.say(f"{counted(n_pairs, 'pair')} that mattered only jointly entered first.")
    drawn = record["round_people"]
    who = "everyone" if drawn == record["n_people"] else f"about {drawn:,} people"
    prose.say(
        f"The screening kept the {counted(int(selection.selected.sum()), 'feature')} chosen on "
        f"{counted(n_paths, 'path')}, {'each ' * (n_paths > 1)}on {who}."
    )
