"""The words that people and generators put into a photo, and those that cameras do."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dtgui.sources.finding import is_image_name
from dtgui.sources.record import LEVELS, clean_label, label_key
from dtgui.sources.tables.cells import distinct_labels

_MOST_CAPTIONS = 50

_MAKERS = (
    r"olympus|om system|sony|(konica )?minolta|konica|kodak|samsung|sanyo|pentax|ricoh|casio|leica"
    r"|fujifilm|nikon|canon|panasonic|toshiba|epson|kyocera|vivitar|benq|ge|gedsc|hp|jvc|agfaphoto"
    r"|praktica|rollei|medion|traveler|polaroid|mustek|aiptek|concord|jenoptik|lg"
)
_PROGRAMS = (
    r"gimp|photoshop|adobe|vsco|snapseed|pics?art|canva\b|lightroom|afterlight|meitu|moldiv|pixlr"
    r"|repix|rookie|camscanner|jpegmini|dxo|lumia|hipstamatic|instagram|polarr|lensa|focos|prisma"
    r"|paint\.net|inkscape|krita|imagemagick|irfanview|xnview|acdsee|picasa|ezgif|matlab|nokia"
    r"|openjpeg|screentogif|gifsicle|graphicsmagick|ghostscript|blender|pixelmator|photofiltre"
    r"|sketch\b|figma"
)
_CAPTIONS = (
    # Cameras
    rf"<?(({_MAKERS}) +)?(digital +(still *)?(camera|image|photo)|dsc|csc)>?",
    rf"({_MAKERS})( camera pictures| techwin| electronics| digital)?",
    r"(?-i:[A-Z\d .-]{0,20}DIGITAL (STILL |GAME )?CAMERA)|<.*>",
    r"vluu .*|.{0,40} / samsung \w+(, \w+)?",
    r"dcim([\\/\d].*)?|exif_jpeg.*|(back|front) camera|my beautiful picture|maker:\w.*",
    r"mediatek camera.*|hisilicon \w+|_cuva|ascii",
    r"(dcf|exif|jfif|jpe?g|ver(sion)?\.?)[ _]*(v(er)?\.? *)?[\d.]*( image)?|(still|camera) image",
    # The shooting modes of phones
    r"(oz)?(cof|sdr|dav|mde|rbt|ptr|nor|[jr]?hdr(pl)?|bty|fbt|edf|btr|qrf|ptf|[rf]pt)+"
    r"(wo|mb|cobr)?|smacap_\w+",
    # File names without their suffix, numbers and dates
    r"_?(img|mg|dsc[nf]?|pxl|p|pict|sam|gopr|dji|oplus|cimg|imgp|mmexport|scan|wp|vid|mvimg"
    r"|pano|picture|image|photo|pic)?[\W\d_]*((?<=[-_])(wa|edit|hdr|pano)[\W\d]*)?",
    # Programs
    r"default|untitled.{0,4}|binary comment|user comments?|applemark|camera ?360",
    r"screen ?shot([\W\d_]|at|[ap]m)*|processed (with|by|using) .{0,60}|\w*ai generated image",
    r"(created|edited|made|shot|taken|scanned|generated|optimi[sz]ed|(file )?written)"
    rf" (with|by|using|in) (the )?({_PROGRAMS}).{{0,40}}",
    r"lead technologies.*|acd systems.*|intel\(r\) .*library.*|creator: gd-jpeg.*",
    r"\{.*|<\?xml.*|imagej=.*",  # the settings of scientific programs
)
_CAPTION = re.compile("|".join(_CAPTIONS), re.IGNORECASE | re.DOTALL)
_WORD = re.compile(  # but not a shooting mode
    r"[A-Z][a-z]*|(?!(auto|normal|none|null|night|portrait|beauty)$)(?=.*[aeiouy])[a-z]{4,}"
)
_SETTING = re.compile(r"\w\s*=|[^\W\d]:\s*[-(\[]*\d")
_ENCODERS_NOTE = re.compile(
    r"(?i)^(creator|software|file source|copyright|\(c\)|©)(?![a-z])|, inc\b|\b(v|version )\d+\.\d"
    r"|jpe?g.?(encoder|library|recompress|optim)|matlab handle|all rights reserved"
    r"|^(\w+ )?(created|made|generated|compressed|optimi[sz]ed|converted|encoded|resized|cropped"
    r"|edited) (with|by|using|on|at) (https?:|\S+\.[a-z]{2,4}\b|.*\d\.\d)"
)
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_ABOUT_ANY_PHOTO = {"image", "picture", "photo", "pic", "camera", "cam", "digital", "still"}
_ABOUT_ANY_PHOTO |= {"shot", "taken", "captured", "on", "by", "with", "from"}

# The branches of the keyword tree in which programs keep their own notes.
_OWN_BRANCH = re.compile(r"(?i)darktable|_digikam_internal_tags_|\{(immich-go|takeout)\}")
# An export that has no keyword tree leaves darktable's branch as loose words.
_DARKTABLE_WORDS = re.compile(
    r"(?i)darktable|format|changed|exported|printed|tagged|styles?|local-copy"
    r"|jpe?g|tiff?|png|hei[cf]|cr[23w]|nef|arw|dng|orf|raf|rw2|pef|srw"
)

_PROMPT_KEYS = ("positive_prompt", "prompt", "Prompt", "positive")
_NODE_TEXTS = ("text", "text_g", "text_l", "t5xxl", "clip_l", "prompt", "string", "value")
_SETTINGS_START = re.compile(r"\b(Negative prompt:|Steps: \d+, )")
_FLAGS = re.compile(
    r"(?<!\s)\s+(--(ar|v|s|q|c|no|style|stylize|chaos|niji|seed)\b|Job ID: |-s \d+ -).*"
)
_MODEL_TAG = re.compile(r"<(lora|lyco|hypernet):[^>]*>|(?<=\w):\d+(\.\d+)?(?=\))")


@dataclass(slots=True)
class Description:
    captions: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    keyword_paths: list[list[str]] = field(default_factory=list)  # such as Places, Norway, Bergen
    people: list[str] = field(default_factory=list)

    def caption_lines(self) -> str:
        """Each caption once, though the standards repeat one another."""
        bare = (text.partition("\0")[0].strip() for text in self.captions[:_MOST_CAPTIONS])
        captions = distinct_labels(text for text in map(prompt_of, bare) if not is_filler(text))
        # IPTC cuts a caption short where XMP holds all of it.
        whole = [a for a in captions if not any(b.startswith(a) and a != b for b in captions)]
        return "\n".join(whole)

    def keyword_words(self) -> tuple[str, ...]:
        """The loose keywords, each level of the hierarchical ones, and the people."""
        loose, paths = self._typed_keywords()
        return distinct_labels([*loose, *(word for path in paths for word in path), *self.people])

    def keyword_names(self) -> tuple[str, ...]:
        """Each keyword once, by its whole path: `Places|Norway` stands for both of its words."""
        loose, paths = self._typed_keywords()
        paths += [_levels(word.split(LEVELS)) for word in loose]
        keys = [tuple(map(label_key, path)) for path in paths]
        implied = {key[:end] for key in keys for end in range(len(key))}
        implied |= {(level,) for key in keys if key[1:] for level in key}
        return distinct_labels(
            LEVELS.join(level.replace(LEVELS, "¦") for level in path)
            for path, key in zip(paths, keys, strict=True)
            if key not in implied
        )

    def text(self) -> str:
        return f"{self.caption_lines()}\n{', '.join(self.keyword_words())}".strip()

    def _typed_keywords(self) -> tuple[list[str], list[list[str]]]:
        """Without a program's own."""
        words, paths = _levels(self.keywords), list(filter(None, map(_levels, self.keyword_paths)))
        own = {word for path in paths if _OWN_BRANCH.fullmatch(path[0]) for word in path}
        if not own and "darktable" in words:
            own = set(filter(_DARKTABLE_WORDS.fullmatch, words))
        loose = [word for word in words if word not in own and not is_programs_keyword(word)]
        return loose, [path for path in paths if not _OWN_BRANCH.fullmatch(path[0])]


def _levels(words: Iterable[str]) -> list[str]:
    return [cleaned for word in words if (cleaned := clean_label(word.replace("\0", "")))]


# What cameras and programs write by themselves, which says nothing about the picture.


def is_filler(caption: str) -> bool:
    return bool(_CAPTION.fullmatch(caption[:500])) or is_image_name(caption)


def is_typed_comment(comment: str) -> bool:
    """Phones fill the comment fields with codes and readings, and encoders with their names."""
    if prompt_of(comment) != comment:
        return True
    letters = sum(sign.isalpha() or sign == " " or not sign.isascii() for sign in comment)
    is_phrase = " " in comment or not comment.isascii() or _WORD.fullmatch(comment)
    is_note = len(_SETTING.findall(comment)) > 1 or _ENCODERS_NOTE.search(comment[:500])
    return bool(is_phrase) and letters > 0.6 * len(comment) and not is_note


def is_programs_keyword(keyword: str) -> bool:
    return bool(_OWN_BRANCH.fullmatch(re.split("[|/]", keyword)[0]))


def names_device(device: Iterable[str]) -> Callable[[str], bool]:
    """A test for a caption that only names the camera, scanner or program, as “ZX-9 Image”."""
    own = set(_TOKEN.findall(" ".join(device).casefold()))

    def test(caption: str) -> bool:
        words = set(_TOKEN.findall(caption.casefold())) - _ABOUT_ANY_PHOTO
        return bool(words & own) and words <= own

    return test


# The prompts that image generators store among their settings.


def prompt_of(text: str) -> str:
    """What was asked for, without what was asked against. Any other text stays as it is."""
    if text.startswith("{"):
        try:
            return "\n".join(dict.fromkeys(_prompts(json.loads(text)))) or text
        except (ValueError, RecursionError):
            return text
    if len(parts := _SETTINGS_START.split(text, maxsplit=1)) > 1:  # Stable Diffusion's web UI
        return _MODEL_TAG.sub("", parts[0]).strip(" ,\n")
    return _FLAGS.sub("", text)  # Midjourney


def _prompts(settings: Any) -> Iterator[str]:
    if isinstance(settings, list):
        yield from (prompt for part in settings for prompt in _prompts(part))
    elif isinstance(settings, dict):
        nodes = {
            name: node["inputs"]
            for name, node in settings.items()
            if isinstance(node, dict) and isinstance(node.get("inputs"), dict)
        }
        said = [settings[key] for key in _PROMPT_KEYS if isinstance(settings.get(key), str)]
        if nodes:
            yield from _graph_prompts(nodes)
        elif said:
            yield _MODEL_TAG.sub("", said[0]).strip(" ,\n")
        else:
            yield from _prompts([part for key, part in settings.items() if "neg" not in key])


def _graph_prompts(nodes: dict[str, dict[str, Any]]) -> Iterator[str]:
    """ComfyUI stores a graph. The prompt is the text that flows into a sampler as positive."""
    due = [
        inputs.get("positive") or ("model" in inputs and inputs.get("conditioning"))
        for inputs in nodes.values()
    ]
    for link in due:
        if isinstance(link, list) and link and (inputs := nodes.pop(str(link[0]), None)):
            for key, value in inputs.items():
                if isinstance(value, str) and key in _NODE_TEXTS:
                    yield _MODEL_TAG.sub("", value).strip(" ,\n")
                elif key.startswith(("positive", "conditioning", *_NODE_TEXTS)):
                    due.append(value)
