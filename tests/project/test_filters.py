import random
from itertools import combinations, pairwise, product

import numpy as np
import pytest

from dtgui.errors import Cancelled
from dtgui.project.content import filters, images
from dtgui.project.content.categories import add_category, insert_category, list_categories, oklab
from dtgui.project.content.filters import SHOWN, Filter, Order
from dtgui.project.content.images import (
    column_names,
    count_folders,
    count_images,
    count_values,
    filtered_ids,
    image_rows,
)
from dtgui.project.content.label_groups import add_group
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


@pytest.mark.parametrize(
    "typed, text, path, found",
    [
        ("men", "Nike Women Cap", "a.jpg", False),
        ("men", "Women and Men's caps", "a.jpg", True),
        ("men", "", "Women/women_01.jpg", False),
        ("men", "", "shop/01_men.jpg", True),
        ("dress", "", "redDress2.jpg", True),
        ("iphone", "an iPhone", "a.jpg", True),
        ("1234", "", "DSC01234.JPG", True),
        ("shirt bl", "Blue T-shirt", "a.jpg", True),
        ("strasse", "STRAßE", "a.jpg", True),
        ("tre", "fenêtre", "a.jpg", False),
        ("café", "", "cafe\u0301.jpg", True),
        ("кот", "скот", "a.jpg", False),
        ("кот", "Котёнок", "a.jpg", True),
        ("猫", "一只黑猫在睡觉", "a.jpg", True),
        ("nike", "红色Nike鞋", "a.jpg", True),
        ("แมว", "ลูกแมวน่ารัก", "a.jpg", True),
        ("كتاب", "الكتاب", "a.jpg", True),
    ],
)
def test_typed_words_match_at_the_starts_of_words(project, typed, text, path, found):
    put(project, "images", path=[path], text=[text])
    assert bool(filtered_ids(project, Filter(words=typed))) == found


def test_names_sort_without_their_folders_and_with_numbers_as_numbers(project):
    rising = ["z/Apple.png", "b/img2.jpg", "a/IMG10.jpg", "img100.jpeg", "a/zebra.jpg"]
    put(project, "images", path=sorted(rising))
    found = image_rows(project, filtered_ids(project, Filter(order=Order("name"))))
    assert [row.path for row in found] == rising


def test_a_column_sorts_numbers_as_numbers_and_empty_cells_last(project):
    rising = ["-3", "0,125", "2", "$9.50", "12,5 kg", "100", "1,299.00", "1.300,50"]
    rising += ["2024-01-05", "2024-11-01", "apple", "Pear"]
    ids = list(range(len(rising) + 1, 1, -1))
    put(project, "images", path=[f"{number}.jpg" for number in range(len(rising) + 1)])
    put(project, "column_values", image=ids, name=["price"] * len(ids), value=rising)
    assert filtered_ids(project, Filter(order=Order("column", "price"))) == [*ids, 1]
    assert filtered_ids(project, Filter(order=Order("column", "price", True))) == [*ids[::-1], 1]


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
    monkeypatch.setattr(filters, "_FEW", few)
    orders = [Order(by, "size") for by in ("", "name", "date", "confidence", "column")]
    for show, (group, own) in product(SHOWN, ((1, {1, 2}), (2, {3}), (None, {1, 2, 3}))):
        wanted = [image for image, one in mixed.items() if passes(one, show, own)]
        assert count_images(project, group)[show] == len(wanted), (show, group)
        narrowed = [one for one in wanted if "/a/" in mixed[one]["path"] and one % 3 != 1]
        for order in orders:
            whole = filtered_ids(project, chosen := Filter(show, group=group, order=order))
            assert sorted(whole) == wanted
            assert filtered_ids(project, chosen, 20) == whole[:20]
            chosen = Filter(show, None, "", group, (("size", "m"),), "../all/a/", order)
            assert sorted(filtered_ids(project, chosen)) == narrowed


def test_the_least_sure_predictions_of_the_group_come_first(project, mixed):
    listed = filtered_ids(project, Filter(group=1, order=Order("confidence")))
    least = [min(mixed[image]["labels"].get(one) or 2 for one in (1, 2)) for image in listed]
    assert least == sorted(least) and least[0] < 1 < least[-1]
    of_one = filtered_ids(project, Filter("predicted", 2, group=1, order=Order("confidence")))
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
        queries, values = filters.filter_queries(connection, Filter(order=Order(by, "size", True)))
        plan = connection.execute(f"EXPLAIN QUERY PLAN {queries[0]}", values).fetchall()
    assert not [step for _, parent, _, step in plan if parent == 0 and "TEMP B-TREE" in step]


def test_a_listing_can_be_cancelled(project, mixed, monkeypatch):
    def cancel(step):
        raise Cancelled

    monkeypatch.setattr(images, "_STEPS_BETWEEN_REPORTS", 50)
    with pytest.raises(Cancelled):
        filtered_ids(project, Filter(), progress=cancel)
    assert filtered_ids(project, Filter())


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
