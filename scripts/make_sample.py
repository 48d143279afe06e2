"""Make sample_project/ from the Open Clip Art Library.

Needs Debian's openclipart-png, openclipart-svg and librsvg2-bin. Run: python scripts/make_sample.py
"""

import argparse
import csv
import html
import random
import re
import shutil
import subprocess
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageOps

from dtgui.bundled import SAMPLE
from dtgui.imaging.decode import ImageError, load_image
from dtgui.imaging.fingerprint import fingerprint, near_copy_pairs
from dtgui.parallel import ordered_map

# A drawing filed in two folders goes to the first category here.
CATEGORIES = {
    "Birds": "animals/birds",
    "Bugs": "animals/bugs",
    "Mammals": "animals/mammals",
    "Desserts": "food/desserts",
    "Drinks": "food/beverages",
    "Fruit": "food/fruit",
    "Houses": "buildings/homes",
    "Music": "recreation/music",
    "Boating": "transportation/boating",
    "Road signs": "transportation/roadsigns",
    "Vehicles": "transportation/vehicles",
    "Sports": "recreation/sports",
    "Smileys": "people/smilies",
    "Clothing": "people/clothing",
    "Computers": "computer/hardware",
    "Tools": "tools",
    "Plants": "plants",
    "Flags": "signs_and_symbols/flags",
}
PER_CATEGORY = 70
UNLABELLED_PER_CATEGORY = 2
SIDE, MARGIN = 256, 8
SAME_DRAWING = 0.9  # the correlation of two pictures' edges

UNSUITABLE = re.compile(
    r"weapons/|pantyhose|historic/|gallows|nunchaku|grenade|cannabis|pimp|chav|incazzato|cretina"
    r"|stylized_yoga_person"  # drawn over "Linked image not found"
)
# Found by looking at the result: misfiled, badly rendered, or a variant that `distinct` misses.
LEFT_OUT = """
3_faces_lumen_design_stu_01 45_rpm_record_gerald_g._02 a_man_singing_01 acquila_architetto_franc_04
ampelmaennchen_matthew_g_01 apple_bitten_dan_gerhard_01 baby-tux_alex_kuehne_01
bejewelled_crown_with_t_01 bowsaw_benji_park_01 buses_and_bikes bypasspruner_benji_park_01
cat_scrathing_post_benji_01 champignon_01 christmas_balls_mo_01 compass_01 cone4_ganson cone_alt2_bw
cone_alt4 contour_bat crossbones_linda_kim_01 curve_ahead duck_yellow_ii_kurt_cagl_
earring_frouke_01 fiore_01 fiore_02 flower-pot_01 flower2_juliane_krug_01 green_fedora_01
gumnut_black_01 gumnut_shaded_01 houses_jon_phillips_01 human_humain_umano_sed_r hummer_02
jacob_leisler_mo_01 lente_normale_architetto_01 lighthouse_01 lightly_decorated_evergreen_01
lime_half_jarno_vasamaa_ m1_abrams_main_battle_tank_01 madagascar magnolia_white_patricia__01
noi_due_insieme_brindis_01 paint_brush_linda_kim_01 panel_fudriot_omic.ch_01 piano_theory_ganson1
pinkhome portrait_of_a_woman_guid_ queues ragno_figo_architetto_fr_01 rca_stereo_cd_player_jo_r
sailboat_illustration_labels sailing_capsize2 sailing_capsize5 scart_connector_pinout_s_02
shaezy_peterm_ shelby_cobra_blueprint_i_01 shelby_cobra_car_bluepr_ shoe_print_01
simple_crown_with_three_01 skoynk_peterm_ sleeping_cat_ron_golan_01 smiley102 smiley104 smiley111
smoke_nicu_buculei_01 stop straw_tote_linda_kim_01 surfboard_jurgen_01 tennis_shoes_jarno_vasam_
thermometer_www.jonasste_01 trams_only tree_02 trumpet_b_flat__ganson trumpet_pocket__ganson
turkey_on_platter_01 turkey_platter_01_with_fruit_and_vegitables_01 tux_didier_fabert_01
violin_ganson violin_mo_01 volleball_net_angelo_gel_01 wedding_rings_jarno_vas1 wine
wing_mitchell_johnson_si_ yield
"""
JUNK_TITLE = re.compile(
    r"(?i)clipart by|etiquette icons|^r1\d |@|hash\(|diner menu collection|^(svg )?road signs$"
    r"|various cliparts"
)
JUNK_DESCRIPTION = re.compile(
    r"(?i)@|hash\(|http|\.com|\.svg|public domain|inkscape|sodipodi|clip ?art|email|\b(i|my)\b"
    r"|fitzsimon|made by|redmond|you site|ancient athenians|:\)"
)
JUNK_KEYWORD = re.compile(
    r"(?i)hash|0x|http|[=@]|^.?$|^\d+$|sym$|stuff$|clipart|puntocero|schwoo|jensen|^paul$"
    r"|^(unsorted|miscellany|svg|sexy|menu|work|signs_and_symbols.*)$"
)
LINE_ART = re.compile(r"[_-](bw|b_and_w)(?![a-z])")
NO_ARTIST = re.compile(r"(?i)^(|anonymous|unknown|me|u|hash\(.*)$")

CREDITS = """\
The pictures and their words come from the Open Clip Art Library (openclipart.org), release 0.18,
as packaged by Debian. Their artists dedicated them to the public domain. The categories are the
library's folders. scripts/make_sample.py chose, cropped and resized the pictures, and removed
names and stray metadata from the words. Where a title was missing or named a whole collection,
the file's name stands in for it.

Each line gives a picture, its artist, and its file in the library.

"""


@dataclass(frozen=True)
class Drawing:
    origin: Path  # within the library, without a suffix
    category: str
    title: str
    text: str
    artist: str
    picture: Image.Image


def read_drawing(library: Path, origin: Path, category: str) -> Drawing | None:
    svg = library / "svg" / f"{origin}.svg"
    work = ElementTree.parse(svg).find(".//{*}Work")
    licence = None if work is None else work.find("{*}license")
    if licence is None or "publicdomain" not in str(licence.attrib).lower():
        return None
    keywords = [(item.text or "").strip() for item in work.findall("{*}subject//{*}li")]
    if category == "Flags" and "united_nations_member" not in keywords:
        return None  # the folder also holds maps, emblems and party flags
    picture = framed_picture(library / "png" / f"{origin}.png", svg)
    if picture is None:
        return None

    def field(path: str) -> str:
        return " ".join(html.unescape(work.findtext(path) or "").split())

    artist = field("{*}creator/{*}Agent/{*}title")
    title = field("{*}title")
    if JUNK_TITLE.search(title) or not without_name(title, artist):
        title = origin.name  # a title copied from another drawing's file, or none
    title = without_name(title, artist)
    if len(title) < 2:
        return None
    description = field("{*}description")
    if JUNK_DESCRIPTION.search(description) or words(description) <= words(f"a an {title}"):
        description = ""
    keywords = [without_name(k.lower(), artist) for k in keywords if not JUNK_KEYWORD.search(k)]
    parts = [title, description, ", ".join(dict.fromkeys(filter(None, keywords)))]
    text = " ".join(f"{part[0].upper()}{part[1:].rstrip('.!?')}." for part in parts if part)
    return Drawing(origin, category, title, text, credit(artist), picture)


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))


def without_name(text: str, artist: str) -> str:
    """Plain words, without serial numbers or the artist's name, which file names cut short."""
    names = words(artist) | {"architetto", "francesco", "rollandin", "ganson", "aj", "clipart"}
    names -= {"and", "the", "of", "open"}
    spaced = re.sub(
        r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub(r"[_#|]|\(B and W\)|-(?=aj$)", " ", text)
    )
    kept = [
        word
        for word in (re.sub(r"(?<=[a-zA-Z]{3})\d+$|^(0\d|\d$|bw$)", "", w) for w in spaced.split())
        if word and not (words(word) and words(word) <= names)
    ]
    if "_" in text and kept and any(name.startswith(kept[-1].lower()) for name in names):
        kept.pop()
    return " ".join(kept).strip(" .-")


def credit(artist: str) -> str:
    """The artist's name without an address."""
    name = re.sub(r"@\S+", "", re.sub(r"\s+(- )?[(\[<]?\S*[@/]\S*", "", artist))
    return "Unnamed artist" if NO_ARTIST.match(name) else name


def framed_picture(png: Path, svg: Path) -> Image.Image | None:
    """The drawing on white with an even margin. Where its PNG is too small, the SVG is drawn."""
    inner = SIDE - 2 * MARGIN
    try:
        picture = cropped(load_image(png, 4 * SIDE))
        if max(picture.size) < inner:
            size = str(4 * SIDE)
            command = ["rsvg-convert", "--keep-aspect-ratio", "-w", size, "-h", size, str(svg)]
            picture = cropped(load_image(subprocess.run(command, capture_output=True).stdout, None))
    except ImageError:
        return None
    if max(picture.size) < inner or picture.convert("L").getextrema()[0] > 235:
        return None
    picture.thumbnail((inner, inner), Image.Resampling.LANCZOS)
    return ImageOps.expand(picture, MARGIN, "white")


def cropped(picture: Image.Image) -> Image.Image:
    return picture.crop(ImageOps.invert(picture).point(lambda ink: ink * (ink > 8)).getbbox())


def distinct(drawings: list[Drawing]) -> list[Drawing]:
    """Drop near-copies, and also recoloured and mirrored versions of one drawing."""
    marks = [fingerprint(load_image(drawing.picture, 128)) for drawing in drawings]
    copies = {later for _, later in near_copy_pairs(marks)}
    own = np.array([edges(drawing.picture) for drawing in drawings])
    mirrored = np.array([edges(ImageOps.mirror(drawing.picture)) for drawing in drawings])
    alike = np.maximum(own @ own.T, own @ mirrored.T) > SAME_DRAWING
    kept: list[int] = []
    for index in range(len(drawings)):
        if index not in copies and not alike[index, kept].any():
            kept.append(index)
    return [drawings[index] for index in kept]


def without_line_art_twins(drawings: list[Drawing]) -> list[Drawing]:
    coloured = [d.origin.name for d in drawings if not LINE_ART.search(d.origin.name)]

    def has_twin(name: str) -> bool:
        mark = LINE_ART.search(name)
        return bool(mark) and any(other.startswith(name[: mark.start()]) for other in coloured)

    return [drawing for drawing in drawings if not has_twin(drawing.origin.name)]


def edges(picture: Image.Image) -> np.ndarray:
    inside = ImageOps.crop(picture, MARGIN).resize((32, 32), Image.Resampling.BILINEAR)
    steps = np.gradient(np.asarray(inside, np.float32), axis=(0, 1))
    strength = np.sqrt(np.hypot(*steps).max(axis=2)).ravel()
    strength -= strength.mean()
    return strength / max(np.linalg.norm(strength), 1e-6)


def write_sample(drawings: list[Drawing], folder: Path) -> None:
    shutil.rmtree(folder / "images", ignore_errors=True)
    (folder / "images").mkdir(parents=True)
    rows, credits, used = [], [], Counter()
    for category in CATEGORIES:
        members = [drawing for drawing in drawings if drawing.category == category]
        random.Random(category).shuffle(members)
        for place, drawing in enumerate(members[:PER_CATEGORY]):
            plain = unicodedata.normalize("NFKD", drawing.title).encode("ascii", "ignore").decode()
            stem = "-".join(re.findall(r"[a-z0-9]+", plain.lower())[:5])
            used[stem] += 1
            image = f"images/{stem}{f'_{used[stem]}' if used[stem] > 1 else ''}.webp"
            drawing.picture.save(folder / image, quality=88, method=6)
            held_out = place % 2 == 0
            unlabelled = held_out and place < 2 * UNLABELLED_PER_CATEGORY
            label = "" if unlabelled else category
            rows.append((image, drawing.text, label, "test" if held_out else "train"))
            credits.append(f"{image}\t{drawing.artist}\t{drawing.origin.as_posix()}.svg\n")
        print(f"{category}: {min(len(members), PER_CATEGORY)} of {len(members)}")
    random.Random(0).shuffle(rows)  # so that the first screenful shows the variety
    with (folder / "pairs.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(
            [("image", "text", "labels", "split"), *rows]
        )
    (folder / "CREDITS").write_text(CREDITS + "".join(sorted(credits)), "utf-8", newline="\n")
    print(f"{len(rows)} pictures")


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the sample from Debian's clip art.")
    parser.add_argument("--library", type=Path, default=Path("/usr/share/openclipart"))
    parser.add_argument("--output", type=Path, default=SAMPLE)
    options = parser.parse_args()
    pngs = options.library / "png"
    wanted = [
        (png.relative_to(pngs).with_suffix(""), category)
        for category, folder in CATEGORIES.items()
        for png in sorted((pngs / folder).rglob("*.png"))
        if not UNSUITABLE.search(png.as_posix()) and png.stem not in LEFT_OUT.split()
    ]
    if not wanted:
        parser.error(f"{options.library} holds no clip art: install openclipart-png and -svg")
    drawings = ordered_map(lambda job: read_drawing(options.library, *job), wanted)
    write_sample(distinct(without_line_art_twins(list(filter(None, drawings)))), options.output)


if __name__ == "__main__":
    main()
