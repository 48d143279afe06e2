"""What a photo says about itself."""

import re
from dataclasses import dataclass, field

from dtgui.sources.finding import is_image_name
from dtgui.sources.tables.cells import distinct_labels

# What cameras and programs write when nobody typed a caption.
_FILLER = re.compile(
    r"(?i)[\w .-]{0,20}digital (still )?camera|(sony|minolta|konica) dsc|dcim[\\/].*|exif_jpeg.*"
    r"|(img|dsc|dscn|dscf|pxl|p|sam|gopr|dji|oplus)?[\W\d_]*|default|untitled.{0,4}|screenshot"
    r"|(created|edited|processed) (with|by|using) .{0,40}|my beautiful picture|<.*>|picture|image"
    r"|lead technologies.*|cof|sdr|dav|mde|rbt|ptr|nor|hdr(pl)?|bty|binary comment|user comments?"
)
_MOST_CAPTIONS = 50


@dataclass(slots=True)
class Description:
    captions: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)

    def text(self) -> str:
        """Each caption on a line, then the keywords. The standards repeat one another."""
        captions = distinct_labels(_typed(self.captions[:_MOST_CAPTIONS]))
        # IPTC cuts a caption short where XMP holds all of it.
        whole = [a for a in captions if not any(b.startswith(a) and a != b for b in captions)]
        keywords = distinct_labels(word.replace("\0", "") for word in self.keywords)
        return "\n".join(filter(None, (*whole, ", ".join(keywords))))


def _typed(texts: list[str]) -> list[str]:
    bare = (text.partition("\0")[0].strip() for text in texts)
    return [text for text in bare if not _FILLER.fullmatch(text) and not is_image_name(text)]
