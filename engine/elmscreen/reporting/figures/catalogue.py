"""The figures that a result can have, by the names of their files."""

from collections.abc import Callable

from elmscreen.reporting.figures import accuracy, blocks, forests, forward
from elmscreen.reporting.figures.charts import Chart, Forest
from elmscreen.reporting.figures.scene import Scene
from elmscreen.running.result import Result

MOST_MATRIX_REGIONS = 1500
CHARTS: dict[str, tuple[str, Callable[[Result], Chart | Forest | None]]] = {
    "roc": ("ROC curve", accuracy.roc_chart),
    "predictions": ("Predictions against true values", accuracy.prediction_chart),
    "models": ("Models compared", forests.model_forest),
    "calibration": ("Calibration", accuracy.calibration_chart),
    "sites": ("Sites", forests.site_forest),
    "subgroups": ("Subgroups", forests.subgroup_forest),
    "variations": ("Variations", forests.variation_forest),
    "replication": ("Replication of the key features", accuracy.replication_chart),
    "permutations": ("Permutation test", accuracy.null_chart),
    "learning_curve": ("Learning curve", accuracy.learning_chart),
    "thresholds": ("Accuracy per weight", accuracy.threshold_chart),
    "convergence": ("Agreement between rounds", accuracy.convergence_chart),
    "prefixes": ("Accuracy along the ranking", forward.prefix_chart),
    "timings": ("Training times", forward.timing_chart),
    "path": ("Accuracy along the forward selection", forward.path_chart),
    "paper_roc": ("ROC curves of the paper's protocol", forward.paper_roc_chart),
    "paper_permutations": ("Permutations of the paper's protocol", forward.paper_null_chart),
    "sample_sizes": ("Accuracy against sample size", forward.sample_size_chart),
}


def _has_matrix(scene: Scene) -> bool:
    return 0 < len(scene.linked) <= MOST_MATRIX_REGIONS


def _has_brain(scene: Scene) -> bool:
    regions = scene.linked or scene.regions
    return 2 * sum(region["x"] is not None for region in regions) > len(regions)


PICTURES: dict[str, tuple[str, Callable[[Scene], object]]] = {
    "main": ("Main figure", lambda scene: True),
    "connectogram": ("Connectogram", lambda scene: scene.linked),
    "heatmap": ("Heatmap by network", _has_matrix),
    "brain": ("Glass brain", _has_brain),
    "components": (
        "Significant components",
        lambda scene: any(name.startswith("component") for name in scene.views),
    ),
    "networks": ("Tests of networks or lobes", blocks.tested_blocks),
    "cortex": ("Cortical surfaces", lambda scene: scene.maps("cortex")),
    "subcortex": ("Subcortical structures", lambda scene: scene.maps("subcortex")),
    "features": ("Highest-ranked features", lambda scene: True),
    "regions": ("Heaviest regions", lambda scene: scene.regions),
    "lobes": ("Mean weight of networks or lobes", blocks.networks_of),
    "rounds": ("Single rounds and their union", _has_matrix),
    "flow": ("Participant flow", lambda scene: "flow" in scene.result.tables),
    "procedure": ("Steps of the analysis", lambda scene: True),
}
FIGURES = {name: title for name, (title, _) in (PICTURES | CHARTS).items()}
FORMATS = ("svg", "pdf", "png")


def charts_of(result: Result, names: tuple[str, ...] = (*CHARTS,)) -> dict[str, Chart | Forest]:
    return {name: chart for name in names if (chart := CHARTS[name][1](result))}


def pictures_of(scene: Scene) -> list[str]:
    return [name for name, (_, has) in PICTURES.items() if has(scene)]


def figures_of(scene: Scene) -> dict[str, str]:
    """With their titles."""
    return {name: FIGURES[name] for name in (*pictures_of(scene), *charts_of(scene.result))}
