"""Queries about the training images alone, on which the constants of search were chosen.

The names and translations here are model-written, and owe nothing to the sets' `queries.csv`.
"""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from quality import read_rows

FEWEST_ANSWERS = 8
SENTENCES = 40
# A label's name in English, then in two other languages.
NAMES = {
    "agricultural": ("farmland", "terres agricoles", "农田"),
    "airplane": ("airplane", "Flugzeug", "samolot"),
    "baseballdiamond": ("baseball diamond", "campo de béisbol", "野球場"),
    "beach": ("beach", "plage", "пляж"),
    "buildings": ("buildings", "edifici", "Gebäude"),
    "chaparral": ("chaparral", "matorral en el desierto", "buissons dans le désert"),
    "denseresidential": ("dense residential", "dichtes Wohngebiet", "密集住宅区"),
    "forest": ("forest", "bosque", "лес"),
    "freeway": ("freeway", "autostrada", "autoroute"),
    "golfcourse": ("golf course", "Golfplatz", "pole golfowe"),
    "harbor": ("harbor", "puerto con barcos", "jachthaven"),
    "intersection": ("intersection", "Kreuzung", "十字路口"),
    "mediumresidential": ("medium residential", "quartier pavillonnaire", "casas suburbanas"),
    "mobilehomepark": ("mobile home park", "parc de maisons mobiles", "Wohnwagensiedlung"),
    "overpass": ("overpass", "cavalcavia", "立交桥"),
    "parkinglot": ("parking lot", "estacionamento", "парковка"),
    "river": ("river", "rivière", "rzeka"),
    "runway": ("runway", "Landebahn", "pista de aterrizaje"),
    "sparseresidential": ("sparse residential", "maison isolée", "casa de campo"),
    "storagetanks": ("storage tanks", "serbatoi di stoccaggio", "储油罐"),
    "tenniscourt": ("tennis court", "kort tenisowy", "pista de tenis"),
    "Caps": ("caps", "casquette", "кепка"),
    "Casual Shoes": ("casual shoes", "Freizeitschuhe", "休闲鞋"),
    "Handbags": ("handbags", "bolso", "torebka"),
    "Heels": ("heels", "scarpe con tacco", "高跟鞋"),
    "Kurtas": ("kurtas", "कुर्ता", "longue tunique indienne"),
    "Kurtis": ("kurtis", "कुर्ती", "kurze indische Tunika"),
    "Shirts": ("shirts", "Hemd", "camisa"),
    "Shorts": ("shorts", "pantaloncini", "шорты"),
    "Sports Shoes": ("sports shoes", "chaussures de sport", "buty sportowe"),
    "Sunglasses": ("sunglasses", "zonnebril", "サングラス"),
    "Sweaters": ("sweaters", "maglione", "毛衣"),
    "Ties": ("ties", "Krawatte", "corbata"),
    "Tops": ("tops", "haut pour femme", "blusa"),
    "Track Pants": ("track pants", "Jogginghose", "运动裤"),
    "Tshirts": ("t-shirts", "camiseta", "футболка"),
}
SPANISH = {
    "Casual Shoes": "zapatos informales",
    "Handbags": "bolso",
    "Shirts": "camisa",
    "Tshirts": "camiseta",
    "Tops": "blusa",
    "Caps": "gorra",
    "Ties": "corbata",
    "Sports Shoes": "zapatillas deportivas",
    "Black": "negro",
    "Blue": "azul",
    "White": "blanco",
    "Brown": "marrón",
    "Grey": "gris",
    "Green": "verde",
    "Red": "rojo",
    "Purple": "morado",
}
ABSENT = [  # from the sets
    *("a microscope", "dentist", "sushi", "laptop", "a violin"),
    *("chess board", "washing machine", "astronaut", "barcode", "a wedding cake"),
    *("stethoscope", "pizza", "traffic light at night", "a toothbrush", "basketball game"),
    *("sheet music", "panda", "a smartphone", "credit card", "hospital bed"),
    *("a comic strip", "robot", "bowling", "spreadsheet", "submarine"),
    *("coffee machine", "a kangaroo", "Zahnarzt", "显微镜", "circuit board"),
]


class Asked(NamedTuple):
    kind: str
    query: str
    answers: frozenset[str]  # as the column `image` names them


def training_queries(folder: Path) -> list[Asked]:
    texts = {row["image"]: row["text"] for row in read_rows(folder / "train.csv")}
    groups: dict[tuple[str, str], set[str]] = {}

    def note(kind: str, query: str, image: str) -> None:
        if image in texts:
            groups.setdefault((kind, query), set()).add(image)

    if folder.name == "corel5k":
        for image, text in texts.items():
            for word in text.split():
                note("keywords", word, image)
    else:
        for row in read_rows(folder / "pairs.csv"):
            name, *translations = NAMES.get(row["labels"], [row["labels"].lower()])
            note("names", name, row["image"])
            for translation in translations:
                note("foreign", translation, row["image"])
    if folder.name == "shop":
        for row in read_rows(folder / "fields.csv"):
            note("colour", f"{row['colour']} {NAMES[row['type']][0]}".lower(), row["image"])
            if row["type"] in SPANISH and row["colour"] in SPANISH:
                query = f"{SPANISH[row['type']]} color {SPANISH[row['colour']]}"
                note("foreign colour", query, row["image"])
        for image, text in texts.items():
            note("brands", text.split()[0].lower(), image)
    if folder.name == "biology":
        words = {image: set(re.findall("[a-z]{9,}", text.lower())) for image, text in texts.items()}
        counts = Counter(word for found in words.values() for word in found)
        terms = sorted(word for word, count in counts.items() if 10 <= count <= 40)[::6]
        for image, found in words.items():
            for word in found.intersection(terms):
                note("terms", word, image)
    asked = [
        Asked(kind, query, frozenset(images))
        for (kind, query), images in sorted(groups.items())
        if len(images) >= FEWEST_ANSWERS
    ]
    asked += _exclusions(asked)
    if folder.name in ("shop", "biology"):
        for image in sorted(texts)[:: len(texts) // SENTENCES]:
            sentence = " ".join(texts[image].split()[:15])
            same = (other for other, text in texts.items() if text == texts[image])
            asked.append(Asked("sentences", sentence, frozenset(same)))
    return asked


def _exclusions(asked: list[Asked]) -> list[Asked]:
    """Such as "shirts -blue" and "beach -people", where the minus removes a fair part."""
    pairs = []
    for one in asked:
        if one.kind == "names":
            ending = f" {one.query}"
            parts = (o for o in asked if o.kind == "colour" and o.query.endswith(ending))
            pairs += [(one, part.query.removesuffix(ending), part.answers) for part in parts]
        elif one.kind == "keywords" and len(one.answers) >= 5 * FEWEST_ANSWERS:
            pairs += [(one, other.query, other.answers) for other in asked]
    return [
        Asked("exclusions", f'{one.query} -"{word}"', one.answers - gone)
        for one, word, gone in pairs
        if 0.2 <= len(one.answers & gone) / len(one.answers) <= 0.7
    ]
