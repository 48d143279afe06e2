"""Sources that change at random, and a model of the user's edits that knows no database."""

import shutil
import zipfile
from dataclasses import dataclass, field
from itertools import count

from PIL import Image, ImageEnhance, ImageOps

from dtgui import import_sources
from dtgui.project.content.files import identify
from dtgui.sources.record import Columns, Options
from tests.made_up import CATEGORIES, picture, write_table

TYPES, TAGS = ("cap", "shoe", "bag", "belt"), ("new", "sale", "old")
_WORDS = ("", "a red one", "a blue one", "seen from above", "seen from above at dusk")


def pixels_of(path):
    return identify(path)[0]


def rate(path, stars):
    """As a photo manager does: the file is written anew, with the same pixels."""
    with Image.open(path) as image:
        pixels, exif = image.copy(), image.getexif()
    exif[0x4746] = stars
    pixels.save(path, exif=exif)


class World:
    """A shop with a table, an album with captions and notes, and an archive of captioned photos."""

    def __init__(self, root, rng):
        self.root, self.rng, self._numbers = root, rng, count()
        self.shop, self.album, self.packed = root / "shop", root / "album", root / "packed"
        self.folders = [self.shop, self.album / "owls", self.album / "cats", self.packed]
        self.pictures = {}  # the picture that each content is, retouched or not
        self.rows = {}  # of the table, by file name
        self._away = []
        for folder in self.folders:
            folder.mkdir(parents=True)
            for _ in range(3):
                self.add(folder)

    def import_into(self, project):
        self.publish()
        columns = Columns("image", ("text",), ("type", "labels"), "split")
        import_sources(project, self.shop, Options(columns=columns))
        import_sources(project, self.album, Options(folders_as_categories=True))
        import_sources(project, self.root / "packed.zip")

    def publish(self):
        """Write the table and the archive as they now are."""
        write_table(self.shop / "t.csv", [{"image": one} | row for one, row in self.rows.items()])
        with zipfile.ZipFile(self.root / "packed.zip", "w") as archive:
            for path in sorted(self.packed.iterdir()):
                archive.write(path, path.name)

    def images(self, *folders):
        return [path for one in folders or self.folders for path in sorted(one.glob("*.png"))]

    def add(self, folder=None):
        """Every fourth picture is a small mirror image of the one before."""
        path = self._unused_name(folder)
        self._draw(path, int(path.stem))
        self.describe(path)
        return path

    def describe(self, path=None):
        path, choice = path or self.rng.choice(self.images()), self.rng.choice
        if path.parent == self.shop:
            self.rows[path.name] = {
                "text": choice(_WORDS),
                "type": choice(("", *TYPES)),
                "labels": ";".join(self.rng.sample(TAGS, self.rng.randrange(3))),
                "split": choice(("", "", "train", "test")),
                "price": choice(("", "5", "7")),
            }
        elif words := choice(_WORDS):
            path.with_suffix(".txt").write_text(words)
        else:
            path.with_suffix(".txt").unlink(missing_ok=True)

    def delete_row(self):
        if len(named := [one for one in self.images(self.shop) if one.name in self.rows]) > 2:
            del self.rows[self.rng.choice(named).name]

    def change_note(self):
        note = self.album / f"note-{self.rng.choice('ab')}.txt"
        note.write_text(f"Note {self.rng.randrange(3)} on birds")
        if self.rng.random() < 0.4:
            note.unlink()

    def move(self):
        if path := self._spare():
            self._vacate(path, target := self._unused_name())
            self.describe(target)

    def swap(self):
        one, other = self.rng.sample(self.images(), 2)
        parked = one.rename(self.root / "parked")
        other.rename(one)
        parked.rename(other)

    def renumber(self):
        """A new picture takes the first name of a folder, and the others move up, some rated."""
        folder = self.rng.choice(self.folders)
        names = [*self.images(folder), self._unused_name(folder)]
        for old, new in zip(names[-2::-1], names[:0:-1], strict=True):
            old.rename(new)
            if self.rng.random() < 0.5:
                self.rate(new)
        self._draw(names[0], next(self._numbers))

    def delete(self):
        if path := self._spare():
            self._away.append(self.root / f"away-{next(self._numbers)}")
            self._vacate(path, self._away[-1])

    def bring_back(self):
        if self._away:
            self.describe(self._away.pop(0).rename(self._unused_name()))

    def rate(self, path=None):
        rate(path or self.rng.choice(self.images()), self.rng.randint(1, 5))

    def retouch(self):
        path = self.rng.choice(self.images())
        number = self.pictures[pixels_of(path)]
        with Image.open(path) as image:
            darker = ImageEnhance.Brightness(image).enhance(self.rng.uniform(0.7, 0.99))
        darker.save(path)
        self.pictures[pixels_of(path)] = number

    def _draw(self, path, number):
        original = number - (number % 4 == 3)
        image = picture(CATEGORIES[original % 4], original, seed=5)[0]
        (image if original == number else ImageOps.mirror(image).resize((80, 60))).save(path)
        self.pictures[pixels_of(path)] = number

    def _unused_name(self, folder=None):
        return (folder or self.rng.choice(self.folders)) / f"{next(self._numbers):04}.png"

    def _spare(self):
        """An image without which its folder, and the table, still have some."""
        path = self.rng.choice(self.images())
        rest = [one for one in self.images(path.parent) if one != path]
        named = [one for one in rest if path.parent != self.shop or one.name in self.rows]
        return path if len(named) > 1 else None

    def _vacate(self, path, target):
        shutil.move(path, target)
        path.with_suffix(".txt").unlink(missing_ok=True)
        if self.rng.random() < 0.7 or len(self.rows) > 2 * len(self.images(self.shop)):
            self.rows.pop(path.name, None)


@dataclass
class Edits:
    """By picture. A label is the names of its group and its category."""

    texts: dict = field(default_factory=dict)
    removed: set = field(default_factory=set)
    sides: dict = field(default_factory=dict)
    given: set = field(default_factory=set)  # pictures with a label, as is the next
    taken: set = field(default_factory=set)
    own_type: set = field(default_factory=set)
    became: dict = field(default_factory=dict)  # what a source's label is now, or None

    def labels(self, number, from_sources):
        kept = {self.became.get(label, label) for label in from_sources} - {None}
        kept -= {label for one, label in self.taken if one == number}
        kept -= {label for label in kept if label[0] == "type" and number in self.own_type}
        return kept | {label for one, label in self.given if one == number}

    def give(self, number, label, had):
        if label[0] == "type":
            self.own_type.add(number)
            for other in had:
                if other[0] == "type":
                    self.take(number, other)
        self.taken.discard((number, label))
        self.given.add((number, label))

    def take(self, number, label):
        self.given.discard((number, label))
        self.taken.add((number, label))

    def turn(self, old, new, having=()):
        """A rename, a merge or, into None, a deletion. `having` are the pictures with either."""
        self.became = {one: new if now == old else now for one, now in self.became.items()}
        self.became.setdefault(old, new)
        self.given, self.taken = (
            {(one, new if label == old else label) for one, label in edits if new or label != old}
            for edits in (self.given, self.taken)
        )
        self.taken -= {(number, new) for number in having}
