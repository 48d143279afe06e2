"""What people call the columns of a table."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Role = Literal["image", "text", "labels", "split"]

_WORDS: dict[Role, str] = {
    "image": """image img file filename filepath path photo picture pic imagename imagepath
        imagefile imageid imgid imgpath sourcefile bild datei dateiname foto fichier imagen imagem
        bilder archivo immagine
        图片 图像 圖片 文件名 照片 画像 ファイル名 이미지 файл изображение""",
    "text": """text txt caption description desc title alt alttext prompt sentence comment note
        keyword tag subject summary headline content body abstract raw productname displayname
        productdisplayname kurzbeschreibung
        beschreibung titel bildunterschrift texte legende titre texto descripcion descricao titulo
        leyenda testo descrizione didascalia titolo 文本 描述 标题 標題 说明 說明 内容 正文 关键词
        テキスト 説明 タイトル キャプション 설명 제목 текст описание подпись""",
    "labels": """label category categories class classes classname kategorie kategorien klasse
        categorie classe categoria etiquette etiqueta 类别 類別 分类 分類 标签 標籤
        カテゴリ ラベル 분류 категория""",
    "split": "split subset partition set 划分",
}
_ROLES = {
    unicodedata.normalize("NFKD", word): role
    for role, words in _WORDS.items()
    for word in words.split()
}
# "caption_id" and "text length" are about a text, and hold none.
_ABOUT = re.compile(
    r"id|ids|idx|index|number|no|num|count|len|length|url|link|date|time|type|score|size|width"
    r"|height|lang|language|author|source|licen[cs]e|hash|colou?r|seo|negative|confidence"
)
_ID = re.compile(r"\w*(id|sku|code|number|no|nr)|ean|upc|gtin|asin|isbn|handle|key|ref|reference")


def is_id(name: str) -> bool:
    """Whether a column says which thing a row is about, and so may be what its image is called."""
    return bool(_ID.fullmatch(column_key(name)))


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The identity of a column: `File name` and ` FILE_NAME ` are one."""
    return "".join(_words(name))


def plain_role(name: str) -> Role | None:
    """The role that a name says and nothing more, as "Captions" or "caption_2" does."""
    return _role(column_key(name).rstrip("0123456789"))


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    """The role that a name suggests, as "Product description (EN)" does."""
    if role := plain_role(name):
        return role
    words = _words(name)
    if len(words) > 4 and name.count(".") > 1:  # deep in JSON, the last keys say what it is
        words = _words(" ".join(name.split(".")[-2:]))
    if len(words) > 4 or any(map(_ABOUT.fullmatch, words)):
        return None
    roles = [role for word in words if word not in ("set", "raw") and (role := _role(word))]
    return next((role for role in reversed(roles) if role != "image"), roles[0] if roles else None)


def _role(word: str) -> Role | None:
    return _ROLES.get(word) or _ROLES.get(word.removesuffix("s"))


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name[:200])
    bare = re.sub("[\u0300-\u0305\u0307-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return re.findall(r"(?:[^\W_]|[\u0306\u3099\u309a])+", bare.casefold())
