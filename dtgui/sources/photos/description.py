"""What a photo says about itself."""

from dataclasses import dataclass, field

from dtgui.sources.photos.filler import is_filler, typed_keywords
from dtgui.sources.tables.cells import distinct_labels

_MOST_CAPTIONS = 50


@dataclass(slots=True)
class Description:
    captions: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    keyword_paths: list[list[str]] = field(default_factory=list)  # such as Places, Norway, Bergen

    def include(self, other: "Description") -> None:
        self.captions += other.captions
        self.keywords += other.keywords
        self.keyword_paths += other.keyword_paths

    def caption_lines(self) -> str:
        """Each caption once, though the standards repeat one another."""
        bare = (text.partition("\0")[0].strip() for text in self.captions[:_MOST_CAPTIONS])
        captions = distinct_labels(text for text in bare if not is_filler(text))
        # IPTC cuts a caption short where XMP holds all of it.
        whole = [a for a in captions if not any(b.startswith(a) and a != b for b in captions)]
        return "\n".join(whole)

    def keyword_line(self) -> str:
        loose = [word.replace("\0", "").strip() for word in self.keywords]
        return ", ".join(distinct_labels(typed_keywords(loose, self.keyword_paths)))

    def text(self) -> str:
        return f"{self.caption_lines()}\n{self.keyword_line()}".strip()
