import json
import random
from itertools import combinations, pairwise, product

import numpy as np
import pytest

from dtgui.errors import Cancelled, DtguiError
from dtgui.progress import silent
from dtgui.project.content import scope as scopes
from dtgui.project.content.categories import add_category, insert_category, list_categories
from dtgui.project.content.choosing import choose_scope
from dtgui.project.content.colours import named_colour, oklab
from dtgui.project.content.conditions import Cell, Folder, Label
from dtgui.project.content.facets import shown_in
from dtgui.project.content.images import (
    column_names,
    count_folders,
    count_images,
    count_values,
    image_rows,
)
from dtgui.project.content.label_groups import add_group
from dtgui.project.content.scope import SHOWN, Order, Scope, scope_ids, scope_mask
from dtgui.project.project import Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "project", "create") as made:
        yield made


def put(project, table, **columns):
    """Rows without files, given column by column."""
    if table == "images":
        count = len(columns["path"])
        columns = {name: [0] * count for name in ("hash", "size", "modified", "draw")} | columns
    statement = f"INSERT INTO {table} ({','.join(columns)}) VALUES ({','.join('?' * len(columns))})"
    with project.editing(None) as connection:
        connection.executemany(statement, zip(*columns.values(), strict=True))


def test_names_sort_without_their_folders_and_with_numbers_as_numbers(project):
    rising = ["z/Apple.png", "b/img2.jpg", "a/IMG10.jpg", "img100.jpeg", "a/zebra.jpg"]
    put(project, "images", path=sorted(rising))
    found = image_rows(project, scope_ids(project, order=Order("name")))
    assert [row.path for row in found] == rising


def test_a_column_sorts_numbers_as_numbers_and_empty_cells_last(project):
    rising = ["-3", "0,125", "2", "$9.50", "12,5 kg", "13 2024", "100", "1,299.00", "1.300,50"]
    rising += ["1 301", "1\u202f302,5 €", "1’303.50"]
    rising += ["2024-01-05", "2024-11-01", "apple", "Pear"]
    ids = list(range(len(rising) + 1, 1, -1))
    put(project, "images", path=[f"{number}.jpg" for number in range(len(rising) + 1)])
    put(project, "column_values", image=ids, name=["price"] * len(ids), value=rising)
    assert scope_ids(project, order=Order("column", "price")) == [*ids, 1]
    assert scope_ids(project, order=Order("column", "price", True)) == [*ids[::-1], 1]


@pytest.fixture
def mixed(project):
    """Sixty images, and what each is like. Group 1 is multiple-choice, and group 2 is not."""
    rng = random.Random(0)
    choices = {
        "removed": (0, 0, 0, 1),
        "missing": (0, 0, 1),
        "held_out": (0, 1),
        "text": ("", "words"),
        "added_in": (1, 2),
        "modified": range(1000),
    }
    facts = {name: rng.choices(values, k=60) for name, values in choices.items()}
    facts["path"] = [f"../all/{rng.choice(['a', 'a/b', 'ab'])}/{one}.jpg" for one in range(60)]
    put(project, "images", **facts)
    for name, multiple, categories in (("tags", True, "xy"), ("kind", False, "z")):
        group = add_group(project, name, multiple)
        for category in categories:
            add_category(project, category, group)
    like = {row + 1: {name: facts[name][row] for name in facts} for row in range(60)}
    for image, one in like.items():
        one["labels"] = {
            category: rng.choice((None, rng.random())) for category in rng.sample((1, 2, 3), 2)
        } if image % 4 else {}  # fmt: skip
        for category, sure in one["labels"].items():
            origin = "predicted" if sure else "user"
            row = {"image": image, "category": category, "origin": origin, "confidence": sure}
            put(project, "labels", **{name: [value] for name, value in row.items()})
    put(project, "column_values", image=like, name=["size"] * 60, value=["S", "m", "M"] * 20)
    return like


def passes(one, show, own):
    labels = [sure for category, sure in one["labels"].items() if category in own]
    tests = {
        "unlabelled": not labels,
        "predicted": any(labels),
        "last_import": one["added_in"] == 2,
        "held_out": one["held_out"],
        "training": not one["held_out"],
        "no_text": not one["text"],
        "missing": one["missing"],
    }
    return one["removed"] == (show == "removed") and tests.get(show, True)


@pytest.mark.parametrize("few", [1, 1000])
def test_every_filter_gives_its_images_in_every_order(project, mixed, monkeypatch, few):
    monkeypatch.setattr(scopes, "_FEW", few)
    orders = [Order(by, "size") for by in ("", "name", "date", "confidence", "column")]
    for show, (group, own) in product(SHOWN, ((1, {1, 2}), (2, {3}), (None, {1, 2, 3}))):
        wanted = [image for image, one in mixed.items() if passes(one, show, own)]
        assert count_images(project, group)[show] == len(wanted), (show, group)
        narrowed = [one for one in wanted if "/a/" in mixed[one]["path"] and one % 3 != 1]
        for order in orders:
            whole = scope_ids(project, chosen := Scope(show, group=group), order)
            assert sorted(whole) == wanted
            assert scope_ids(project, chosen, order, 20) == whole[:20]
            chosen = chosen.narrowed(Cell("size", "=", "m"), Folder(("../all/a/",)))
            assert sorted(scope_ids(project, chosen, order)) == narrowed
        odd = range(1, 61, 2)
        assert shown_in(project, odd, SHOWN, group, silent)[show] == len({*odd} & {*wanted})


CELLS = {
    "taken": ["2012-12-31T23:59:59", "2013-01-01T00:00:00", "2013-08-14T10:30:00", "2014", None],
    "place": [
        "Lisbon, Lisboa, Portugal",
        "Évora, Portugal",
        "New Lisbon, US",
        "Łódź, Poland",
        None,
    ],
    "price": ["9", "$10.00", "100", "on request", None],
    "code": ["7", "007", "ÉTÉ", "été", "a=b"],
    "sold": ["2024-01-05", "2024-11-01 10:00", "2025-02-01", "never", None],
    "a<b": ["x", None, None, None, None],
}


@pytest.fixture
def catalogue(project):
    """Five images: 1 and 2 are red, 2 and 3 are for women, and sizes run 8, 10, 12."""
    paths = [
        "../a/2013/1.jpg",
        "../a/2013/June/2.jpg",
        "../a/2014/June/3.jpg",
        "../a/4.jpg",
        "5.jpg",
    ]
    put(project, "images", path=paths, added_in=[1, 1, 2, 3, 3])
    for name, cells in CELLS.items():
        held = {image: cell for image, cell in enumerate(cells, 1) if cell}
        put(project, "column_values", image=held, name=[name] * len(held), value=held.values())
    groups = {
        "colour": {"red": [1, 2], "blue": [3]},
        "gender": {"women": [2, 3]},
        "keywords": {"Places|Norway|Bergen": [1], "Places|Norway": [2], "Bergen|Art": [3]},
        "size": {"8": [1], "10": [2], "12": [3]},
    }
    for name, categories in groups.items():
        group = add_group(project, name, False)
        for category, ids in categories.items():
            made = [add_category(project, category, group)] * len(ids)
            put(project, "labels", image=ids, category=made, origin=["user"] * len(ids))
    return project


def test_typed_conditions_choose_their_images(catalogue, monkeypatch):
    wanted = {
        "taken=2013": "23", "taken>=2013-08": "34", "taken<=2013": "123", "taken<2013": "1",
        "taken>2013": "4", "taken!=2013": "145", "Taken = 2013/8": "3", "taken=": "5",
        "taken=2013:08:14 10:30": "3", "taken!=": "1234",
        "place=lisbon": "1", "place=Portugal": "12", "place=EVORA": "2", "place=lodz": "4",
        "place=Lisbon, Portugal": "1", "place!=Portugal": "345",
        "price>9": "23", "price<=10": "12", "price=10": "2", "price==9": "1", "price>=a": "4",
        "code=7": "1", "code=007": "2", "code=Été": "34", "code=a=b": "5", "a<b=x": "1",
        "sold=2024": "12", "sold<=2024-11": "12", "sold>2024-11-01": "3",
        "colour=red&gender=Women": "2", "colour!=red": "345", "colour=": "45", "colour!=": "123",
        "keywords=norway": "12", "keywords=Bergen": "13", "keywords=Norway|Bergen": "1",
        "size>=10": "23", "size>99": "", "colour=red&price>9&taken=2013": "2",
        "folder=2013": "12", "folder=june": "23", "folder=2014/June/": "3", "folder!=a": "5",
        "import=last": "45", "import<=2": "123", "import!=1": "345",
    }  # fmt: skip
    for few, (typed, ids) in product((0, 1000), wanted.items()):
        monkeypatch.setattr(scopes, "_FEW", few)
        scope = choose_scope(catalogue, typed.split("&"))
        assert scope_ids(catalogue, scope) == list(map(int, ids)), typed
        assert scopes.scope_from_json(json.loads(json.dumps(scopes.scope_as_json(scope)))) == scope


def test_a_code_that_looks_like_a_number_or_a_date_equals_only_itself(project):
    codes = "1.2.3 1.2.4 1,2,3 14.06.2013 14.06.2014 1001-12 1001-123 1001-12B 1234-56 1234-56-78"
    amounts = ["1299", "$1,299.00", "1.299,00"]
    cells = [*amounts, *codes.split(), str(10**18), str(10**18 + 1)]
    ids = range(1, len(cells) + 1)
    put(project, "images", path=[f"{image}.jpg" for image in ids])
    put(project, "column_values", image=ids, name=["code"] * len(ids), value=cells)
    for cell in cells:
        found = scope_ids(project, choose_scope(project, {"code": cell}))
        assert [cells[image - 1] for image in found] == (amounts if cell in amounts else [cell])


def test_a_list_keeps_its_order_under_conditions(catalogue):
    scope = choose_scope(catalogue, {"gender": "women"}, images=["3.jpg", "1.jpg", "2.jpg"])
    assert scope_ids(catalogue, scope) == [3, 2]
    assert scope_mask(catalogue, scope, np.array([1, 2, 5])).tolist() == [False, True, False]


def test_a_faulty_condition_names_its_fault(catalogue):
    faults = {
        "taken=June": "no date", "taken=2013-13": "no date", "price>": "lacks a value",
        "weight>3": "no column or label group “weight”", "colour=pink": "no category “pink”",
        "folder=x": "no image in a folder", "import=first": "by its number", "red": "a condition",
        "price=>9": "Write “>=”", "price=<9": "Write “<=”", "taken<>2013": "Write “!=”",
    }  # fmt: skip
    for typed, message in faults.items():
        with pytest.raises(DtguiError, match=message):
            choose_scope(catalogue, typed)


def test_the_least_sure_predictions_of_the_group_come_first(project, mixed):
    listed = scope_ids(project, order=Order("confidence", group=1))
    least = [min(mixed[image]["labels"].get(one) or 2 for one in (1, 2)) for image in listed]
    assert least == sorted(least) and least[0] < 1 < least[-1]
    of_one = scope_ids(
        project, Scope("predicted", (Label(1, (2,)),), group=1), Order("confidence", group=1)
    )
    sureness = [mixed[image]["labels"][2] for image in of_one]
    assert len(sureness) > 3 and sureness == sorted(sureness)


def test_counts_leave_removed_images_out(project, mixed):
    present = {image: one for image, one in mixed.items() if not one["removed"]}
    pairs = [one for one in present.values() if one["text"] and not one["missing"]]
    counts = count_images(project)
    assert counts["pairs"] == len(pairs)
    assert counts["training_pairs"] == sum(not one["held_out"] for one in pairs)
    for category in list_categories(project):
        assert category.count == sum(category.id in one["labels"] for one in present.values())
    assert column_names(project) == ["size"]
    assert count_values(project, "size", "s", 9) == [("S", sum(one % 3 == 1 for one in present))]
    assert count_folders(project) == {
        folder: sum(one["path"].startswith(folder) for one in present.values())
        for folder in ("../all/a/", "../all/a/b/", "../all/ab/")
    }


@pytest.mark.parametrize("by", ["", "name", "date", "confidence", "column"])
def test_a_first_screen_follows_an_index_and_sorts_nothing(project, by):
    with project.reading() as connection:
        queries, values = scopes.scope_queries(connection, Scope(), Order(by, "size", True))
        plan = connection.execute(f"EXPLAIN QUERY PLAN {queries[0]}", values).fetchall()
    assert not [step for _, parent, _, step in plan if parent == 0 and "TEMP B-TREE" in step]


def test_a_listing_can_be_cancelled(project, mixed, monkeypatch):
    def cancel(step):
        raise Cancelled

    monkeypatch.setattr(scopes, "_STEPS_BETWEEN_REPORTS", 50)
    with pytest.raises(Cancelled):
        scope_ids(project, Scope(), progress=cancel)
    assert scope_ids(project)


@pytest.mark.parametrize("count, least", [(15, 0.08), (50, 0.04), (300, 0)])
def test_each_groups_colours_differ_and_neighbours_most(project, count, least):
    groups = [add_group(project, name, False) for name in ("one", "other")]
    with project.editing(None) as connection:
        for number in random.Random(count).sample(range(2 * count), 2 * count):
            insert_category(connection, f"{number:03}", groups[number % 2])
    for group in groups:
        places = oklab([one.colour for one in list_categories(project, group)])
        assert min(np.linalg.norm(a - b) for a, b in pairwise(places)) >= 0.149
        assert not least or min(np.linalg.norm(a - b) for a, b in combinations(places, 2)) >= least
        assert 0.5 < places[:, 0].min() < places[:, 0].max() < 0.8  # neither black nor white


def test_a_category_that_is_named_for_a_colour_has_it(project):
    for name in ("BLACK", "Navy Blue", "Red fox"):
        add_category(project, name)
    colours = {one.name: one.colour for one in list_categories(project)}
    assert (colours["BLACK"], colours["Navy Blue"]) == ("#111111", named_colour("navy"))
    assert named_colour("Red fox") is named_colour("black and white") is None
    lightness = oklab([named_colour(one) for one in ("dark green", "grün", "Light-Green")])[:, 0]
    assert sorted(lightness) == list(lightness)
