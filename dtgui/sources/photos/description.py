"""What a photo says about itself."""

import re
from dataclasses import dataclass, field

from dtgui.sources.finding import is_image_name
from dtgui.sources.tables.cells import distinct_labels

_MOST_CAPTIONS = 50

_MAKERS = (
    r"olympus|om system|sony|(konica )?minolta|konica|kodak|samsung|sanyo|pentax|ricoh|casio|leica"
    r"|fujifilm|nikon|canon|panasonic|toshiba|epson|kyocera|vivitar|benq|ge|gedsc|hp"
)
_PROGRAMS = (
    r"gimp|photoshop|adobe|vsco|snapseed|pics?art|canva\b|lightroom|afterlight|meitu|moldiv|pixlr"
    r"|repix|rookie|camscanner|jpegmini|dxo|lumia|hipstamatic|instagram|polarr|lensa|focos|prisma"
    r"|paint\.net|inkscape|krita|imagemagick|irfanview|xnview|acdsee|picasa|ezgif|matlab|nokia"
)
_CAPTIONS = (
    # Cameras
    rf"<?(({_MAKERS}) +)?(digital +(still *)?camera|dsc|csc)>?",
    rf"({_MAKERS})( camera pictures| techwin| electronics)?",
    r"(?-i:[A-Z\d .-]{0,20}DIGITAL (STILL )?CAMERA)|<.*>|vluu .*|.{0,40} / samsung \w+(, \w+)?",
    r"dcim([\\/\d].*)?|exif_jpeg.*|(back|front) camera|my beautiful picture|maker:\w.*",
    # The shooting modes of phones
    r"(oz)?(cof|sdr|dav|mde|rbt|ptr|nor|r?hdr(pl)?|bty|fbt|edf|btr|qrf|ptf)+(wo|mb|cobr)?",
    r"smacap_\w+",
    # File names without their suffix, numbers and dates
    r"_?(img|mg|dsc[nf]?|pxl|p|pict|sam|gopr|dji|oplus|cimg|imgp|mmexport|scan)?[\W\d_]*"
    r"((?<=[-_])(wa|edit|hdr|pano)[\W\d]*)?",
    # Programs
    r"default|untitled.{0,4}|picture|image|binary comment|user comments?|applemark|camera ?360",
    r"screen ?shot([\W\d_]|at|[ap]m)*|processed (with|by|using) .{0,60}",
    rf"(created|edited|made|shot|taken|scanned|optimi[sz]ed|(file )?written) (with|by|using|in)"
    rf" (the )?({_PROGRAMS}).{{0,40}}",
    r"lead technologies.*|acd systems.*|intel\(r\) .*library.*|creator: gd-jpeg.*",
    r"\{.*|<\?xml.*|imagej=.*",  # the settings of scientific programs
)
_CAPTION = re.compile("|".join(_CAPTIONS), re.IGNORECASE | re.DOTALL)
_SETTING = re.compile(r"\w\s*=|[^\W\d]:\s*[-(\[]*\d")

# The branches of the keyword tree in which programs keep their own notes.
_OWN_BRANCH = re.compile(r"(?i)darktable|_digikam_internal_tags_|\{(immich-go|takeout)\}")
# An export that has no keyword tree leaves darktable's branch as loose words.
_DARKTABLE_WORDS = re.compile(
    r"(?i)darktable|format|changed|exported|printed|tagged|styles?|local-copy"
    r"|jpe?g|tiff?|png|hei[cf]|cr[23w]|nef|arw|dng|orf|raf|rw2|pef|srw"
)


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


# What cameras and programs write by themselves, which says nothing about the picture.


def is_filler(caption: str) -> bool:
    return bool(_CAPTION.fullmatch(caption[:500])) or is_image_name(caption)


def is_typed_comment(comment: str) -> bool:
    """Phones fill the comment field with codes and readings."""
    letters = sum(sign.isalpha() or sign == " " or not sign.isascii() for sign in comment)
    is_phrase = " " in comment or not comment.isascii() or comment.istitle()
    return is_phrase and letters > 0.6 * len(comment) and len(_SETTING.findall(comment)) < 2


def typed_keywords(keywords: list[str], paths: list[list[str]]) -> list[str]:
    """The loose keywords and each level of the hierarchical ones, without a program's own."""
    own = [path for path in paths if _OWN_BRANCH.fullmatch(path[0])]
    own_words = {word for path in own for word in path}
    if not own and "darktable" in keywords:
        own_words = set(filter(_DARKTABLE_WORDS.fullmatch, keywords))
    loose = [
        word
        for word in keywords
        if word not in own_words and not _OWN_BRANCH.fullmatch(re.split("[|/]", word)[0])
    ]
    return loose + [word for path in paths if not _OWN_BRANCH.fullmatch(path[0]) for word in path]
