"""What a search asks for, as it is typed or clicked together."""

import re
from dataclasses import dataclass
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.project.sql import storable

MOST_CHARACTERS = 2000
MOST_EXCLUDED = 10
# A minus before a word or a quoted phrase. In "close-up", "a - b" and "-5 °C" it is none.
_EXCLUDED = re.compile(r"""(?<!\S)[-−–](?:["“„]([^"“”]+)["“”]?|([^\W\d_]\S*))""")

Example = int | Path  # an image of the project by its id, or any image file


@dataclass(frozen=True, slots=True)
class SearchQuery:
    text: str = ""
    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()

    @property
    def wanted(self) -> str:
        """The text without what it excludes."""
        return " ".join(_EXCLUDED.sub(" ", storable(self.text)).split())

    @property
    def excluded(self) -> list[str]:
        found = _EXCLUDED.findall(storable(self.text))
        return list(dict.fromkeys((phrase or word).strip(" ,;") for phrase, word in found))

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.like or self.unlike)

    def check(self) -> None:
        if self.is_empty:
            raise DtguiError("There is nothing to search for. Give some words, or an image.")
        if len(self.text) > MOST_CHARACTERS:
            raise DtguiError(f"A search takes at most {MOST_CHARACTERS:,} characters.")
        if len(self.excluded) > MOST_EXCLUDED:
            raise DtguiError(f"A search excludes at most {MOST_EXCLUDED} words or phrases.")

    def refined(self, images: tuple[int, ...], liked: bool) -> "SearchQuery":
        """With these images as examples of what is wanted, or of what is not."""
        rest = self.without(images)
        if liked:
            return SearchQuery(self.text, rest.like + images, rest.unlike)
        return SearchQuery(self.text, rest.like, rest.unlike + images)

    def without(self, examples: tuple[Example, ...]) -> "SearchQuery":
        gone = set(examples)
        like, unlike = (
            tuple(one for one in side if one not in gone) for side in (self.like, self.unlike)
        )
        return SearchQuery(self.text, like, unlike)
