"""A methods text in paragraphs, each of which starts with its heading."""

from elmscreen.prose import Prose

_BREAK = "\N{INFORMATION SEPARATOR ONE}\N{PARAGRAPH SEPARATOR}"


class Paragraphs(Prose):
    def begin(self, heading: str) -> None:
        self.say(f"{_BREAK}{heading}.")

    @property
    def text(self) -> str:
        """No line break of a user's gets in, so an empty line always parts two paragraphs."""
        return "\n\n".join(" ".join(part.split()) for part in super().text.split(_BREAK)[1:])


def paragraphs_of(text: str) -> dict[str, str]:
    """By heading. A text from before 0.3.0 is one paragraph, with none."""
    if "\n\n" not in text:
        return {"": text}
    parts = (paragraph.partition(". ") for paragraph in text.split("\n\n"))
    return {heading: rest for heading, _, rest in parts}
