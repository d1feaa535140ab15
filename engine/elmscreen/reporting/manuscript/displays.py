"""Tables and figures get their numbers in the order in which the text first cites them."""

from collections.abc import Collection


class Displays:
    def __init__(self, figures: Collection[str], tables: Collection[str]) -> None:
        self._available = {"Figure": figures, "Table": tables}
        self.cited: dict[str, dict[str, str]] = {"Figure": {}, "Table": {}}
        """Of each kind, the labels by name."""

    def label(self, kind: str, name: str) -> str | None:
        if name not in self._available[kind]:
            return None
        cited = self.cited[kind]
        return cited.setdefault(name, f"{kind} {len(cited) + 1}")

    def see(self, *figures: str, table: str = "") -> str:
        """Such as `` (Table 1, Figure 2)``, or nothing if the run has none of them."""
        labels = [self.label("Table", table), *(self.label("Figure", name) for name in figures)]
        *others, last = [label for label in labels if label] or [""]
        return last and f" ({', '.join(others)}{' and ' * bool(others)}{last})"
