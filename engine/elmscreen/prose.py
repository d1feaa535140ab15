"""A methods paragraph, put together sentence by sentence, with the works that it cites."""

import re


class Prose:
    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._references: set[str] = set()

    def say(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def cite(self, reference: str) -> str:
        """``Lu et al. (2022). Title...`` joins the references, and gives ``Lu et al., 2022``."""
        self._references.add(reference)
        return re.sub(r" \((\d+)\).*", r", \1", reference, count=1)

    @property
    def text(self) -> str:
        return " ".join(self._sentences)

    @property
    def references(self) -> list[str]:
        return sorted(self._references)
