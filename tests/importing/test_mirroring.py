"""After any changes on disk and an import, a project equals a fresh import plus the user's edits.

DTGUI_MIRROR_RUNS=200 makes the run longer.
"""

import copy
import os
import random
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from dtgui import Cancelled, Project, export, import_sources
from dtgui.project.content import categories, edits, split
from dtgui.project.content.files import files_where
from dtgui.project.content.images import lone_texts
from dtgui.project.content.label_groups import list_groups
from dtgui.workflow.export.listing import image_records
from dtgui.workflow.importing.batch import import_again
from dtgui.workflow.importing.file_status import check_files
from tests.importing.world import Edits, World, pixels_of
from tests.made_up import read_table, write_table
from tests.project.looking import files, tables

pytestmark = pytest.mark.filterwarnings("ignore:Held out")


class User:
    """Does things to a project, and keeps the model of edits in step."""

    def __init__(self, project, world, rng):
        self.project, self.world, self.rng = project, world, rng
        self.edits, self._earlier, self._names = Edits(), [], count()
        self._exports = []
        world.import_into(project)
        project.history.clear()

    def edit(self):
        choices = (*[self._give, self._take] * 3, self._type, self._remove, self._choose_side)
        self._step(self.rng.choice((*choices, self._change_category)))

    def import_again(self):
        self.world.publish()
        self._step(lambda: import_again(self.project))

    def export_table(self):
        table = self.world.root / f"export-{next(self._names)}.csv"
        export(self.project, table, "pairs")
        then = held(self.project, self.world)
        by_file = {record.image: (number, record) for number, (_, record) in then.items()}
        rows = [row for row in read_table(table) if row["image"]]
        places = (Path(os.path.normpath(table.parent / row["dtgui_file"])) for row in rows)
        self._exports.append([(row, *by_file[at]) for row, at in zip(rows, places, strict=True)])

    def edit_old_table(self):
        """Mend one row of any earlier export, and import it from another folder."""
        if not self._exports:
            return
        self.import_again()
        rows, now = self.rng.choice(self._exports), held(self.project, self.world)
        mended, number, then = self.rng.choice(rows)
        if number not in now:
            return
        record, new = now[number][1], f"mended {next(self._names)}"
        cells = {"text": new, "labels": ";".join((*then.labels, new))}
        table = self.world.root / "mail" / "in" / f"{new}.csv"
        table.parent.mkdir(parents=True, exist_ok=True)
        write_table(table, [row | cells if row is mended else row for row, *_ in rows])

        def merge():
            changes = import_sources(self.project, table).changes
            assert changes.counts["conflict"] == (record.text != then.text)
            if record.text == then.text:
                self.edits.texts[number] = new
            self.edits.give(number, ("labels", new), record.origins)

        self._step(merge)

    def cancel_or_decline(self):
        self.world.publish()
        before, steps = (tables(self.project), files(self.project.folder / "media")), count()
        stop = self.rng.randrange(60)

        def progress(_):
            if next(steps) == stop:
                raise Cancelled

        with suppress(Cancelled):
            import_again(self.project, progress, lambda _: False)
        assert (tables(self.project), files(self.project.folder / "media")) == before

    def undo(self):
        if self._earlier:
            self.project.history.undo()
            self.edits = self._earlier.pop()

    def open_project(self):
        check_files(self.project)

    def delete_file(self):
        # A picture that no import has seen could not be told from a retouched one at its name.
        seen = {file.as_imported for file in files_where(self.project, "1")}
        if not seen.issuperset(map(pixels_of, self.world.images())):
            self.import_again()
        self._forget_history()
        self.world.delete()

    def retouch_file(self):
        self.import_again()
        self.world.retouch()
        self.import_again()
        self._forget_history()

    def _step(self, action):
        before, steps = copy.deepcopy(self.edits), len(self.project.history._done)
        action()
        self._earlier += [before] * (len(self.project.history._done) - steps)

    def _forget_history(self):
        self.project.history.clear()
        self._earlier.clear()

    def _any_image(self):
        number, (file, record) = self.rng.choice(sorted(held(self.project, self.world).items()))
        return number, file, record

    def _give(self):
        number, file, record = self._any_image()
        label, category = self.rng.choice(sorted(named_categories(self.project).items()))
        if label not in record.origins:
            edits.add_label(self.project, [file.id], category)
            self.edits.give(number, label, record.origins)

    def _take(self):
        number, file, record = self._any_image()
        if record.origins:
            label = self.rng.choice(sorted(record.origins))
            edits.remove_label(self.project, [file.id], named_categories(self.project)[label])
            self.edits.take(number, label)

    def _type(self):
        number, file, _ = self._any_image()
        self.edits.texts[number] = f"typed {next(self._names)}"
        edits.set_text(self.project, file.id, self.edits.texts[number])

    def _remove(self):
        number, file, _ = self._any_image()
        (edits.restore_images if file.removed else edits.remove_images)(self.project, [file.id])
        self.edits.removed ^= {number}

    def _choose_side(self):
        number, file, _ = self._any_image()
        side, relatives = self.rng.random() < 0.5, families(self.project, self.world)[number]
        split.move_to_side(self.project, [file.id], side)
        others = self.edits.sides.items()
        self.edits.sides = {one: was for one, was in others if one not in relatives or was == side}
        self.edits.sides[number] = side

    def _change_category(self):
        known = named_categories(self.project)
        old, other = self.rng.choice(sorted(known)), self.rng.choice(sorted(known))
        if (chance := self.rng.random()) < 0.5:
            new = (old[0], f"renamed {next(self._names)}")
            categories.rename_category(self.project, known[old], new[1])
            self.edits.turn(old, new)
        elif old[0] != other[0] or old == other:
            return
        elif chance < 0.8:
            images = held(self.project, self.world).items()
            having = [number for number, (_, one) in images if {old, other} & one.origins.keys()]
            having += [number for number, label in self.edits.given if label in (old, other)]
            categories.merge_categories(self.project, known[old], known[other])
            self.edits.turn(old, other, having)
        else:
            categories.delete_category(self.project, known[old])
            self.edits.turn(old, None)


def held(project, world):
    """The file and record of each picture that the sources name, removed or not."""
    found = [file for file in files_where(project, "1") if not file.dropped]
    records = image_records(project, [file.id for file in found])
    numbers = [world.pictures[file.as_imported] for file in found]
    assert len(set(numbers)) == len(numbers)
    return dict(zip(numbers, zip(found, records, strict=True), strict=True))


def named_categories(project):
    groups = {group.id: group.name for group in list_groups(project)}
    return {(groups[one.group], one.name): one.id for one in categories.list_categories(project)}


def families(project, world):
    with project.reading() as connection:
        family = dict(connection.execute("SELECT id, family FROM images"))
    of = {number: family[file.id] for number, (file, _) in held(project, world).items()}
    return {number: {one for one in of if of[one] == of[number]} for number in of}


def content(project, world, labels_of=lambda number, labels: set(labels)):
    relatives = families(project, world)
    return {
        number: {
            "file": Path(file.path).name if file.path.startswith("media") else record.image,
            "is there": not file.missing and pixels_of(record.image) == file.hash,
            "removed": bool(file.removed),
            "text": record.text,
            "labels": labels_of(number, record.origins),
            "cells": (record.columns, record.image_cell),
            "side": (record.split, relatives[number]),
        }
        for number, (file, record) in held(project, world).items()
    }, sorted(text for text, _ in lone_texts(project))


def expected(folder, world, model):
    with Project(folder, "create") as fresh:
        world.import_into(fresh)
        pictures, any_category = held(fresh, world), min(named_categories(fresh).values())
        labels = {one: model.labels(one, record.origins) for one, (_, record) in pictures.items()}
        with fresh.editing(None) as connection:
            connection.execute("DELETE FROM labels")  # a side depends on whether there is any
            for number, (file, record) in pictures.items():
                text, side = model.texts.get(number, record.text), model.sides.get(number)
                connection.execute(
                    "UPDATE images SET text = ?, chosen_held_out = ?, removed = ? WHERE id = ?",
                    (text, side, number in model.removed, file.id),
                )
                if labels[number]:
                    edits.give_label(connection, [file.id], any_category, "user")
            split.settle_sides(connection)
        return content(fresh, world, lambda number, _: labels[number])


@pytest.mark.parametrize("seed", range(int(os.environ.get("DTGUI_MIRROR_RUNS", 3))))
def test_a_project_equals_a_fresh_import_plus_the_users_edits(empty_project, tmp_path, seed):
    rng = random.Random(seed)
    world = World(tmp_path / "world", rng)
    user = User(empty_project, world, rng)
    on_disk = [world.add, world.describe, world.delete_row, world.change_note, world.move]
    on_disk += [world.swap, world.renumber, world.bring_back, user.delete_file, user.retouch_file]
    on_disk += [world.rate, world.rate]
    in_project = [user.undo, user.undo, user.import_again, user.cancel_or_decline]
    in_project += [user.export_table, user.edit_old_table]
    user.export_table()
    for turn in range(4):
        for _ in range(16):
            rng.choice([*on_disk, *in_project, *[user.open_project] * 2, *[user.edit] * 10])()
        user.import_again()
        images, notes = content(user.project, world)
        fresh, fresh_notes = expected(tmp_path / str(turn), world, user.edits)
        assert (images.keys(), notes) == (fresh.keys(), fresh_notes)
        for number, image in images.items():
            assert image == fresh[number]
        settled = tables(user.project)
        assert not import_again(user.project).changes
        assert tables(user.project) == settled
