"""Which features and regions weigh most."""

from collections.abc import Sequence

from elmscreen.figures.style import BLUE, WEIGHT_SCALE, Figure, figure_of, matrix_figure, plain
from elmscreen.result import Table

_MOST_BARS = 20


def weight_heatmap(features: Table, regions: Table) -> Figure:
    """The connectome of weights: the paper's Figure 2D."""
    columns = zip(features["region"], features["other_region"], features["weight"], strict=True)
    edges = [edge for edge in columns if edge[1] is not None]
    used = {name for edge in edges for name in edge[:2]}
    names = [name for name in regions["region"] if name in used]
    place = {name: index for index, name in enumerate(names)}
    z: list[list[int | None]] = [[None] * len(names) for _ in names]
    for a, b, weight in edges:
        z[place[a]][place[b]] = z[place[b]][place[a]] = weight
    return matrix_figure(names, z, "weight", colorscale=WEIGHT_SCALE, zmin=0)


def ranked_bars(names: Sequence[str], values: Sequence[float], title: str) -> Figure:
    """``names`` come best first."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(values[:_MOST_BARS]),
        "y": [plain(name) for name in names[:_MOST_BARS]],
        "marker": {"color": BLUE},
        "hovertemplate": "%{y}: %{x}<extra></extra>",
    }
    return figure_of(
        [bars],
        xaxis={"title": {"text": title}, "automargin": True},
        yaxis={"type": "category", "autorange": "reversed", "automargin": True, "dtick": 1},
    )
