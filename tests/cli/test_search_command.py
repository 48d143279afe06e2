import pytest


def test_a_file_of_queries_gives_an_answer_for_each_line(command, trained_folder, tmp_path):
    (file := tmp_path / "q.txt").write_text("balls\r\n\r\n żyrafa \r\nstripes -red", "utf-16")
    run = command("search", trained_folder, "--queries", file, "--held-out", "-k", 99, "--json")
    balls, unknown, stripes = run.json()
    assert (balls["query"], len(balls["results"])) == ("balls", 32)
    assert unknown == {"query": "żyrafa", "results": []} and "“żyrafa”" in run.err
    assert list(stripes["results"][0]) == ["image", "score"]
    assert "stripes_" in stripes["results"][0]["image"]
    lines = command("search", trained_folder, "--queries", file, "-k", 1).out.splitlines()
    assert [line.split("\t")[2] for line in lines] == ["balls", "stripes -red"]


def test_the_first_search_of_a_project_announces_its_work(command, imported_folder, colour_tower):
    first, second = (
        command("search", imported_folder, "--text", "żółty", "--matches", "--json") for _ in "12"
    )
    assert "SigLIP 2" in first.err and "Extracting" in first.err
    assert "SigLIP 2" not in second.err and "Extracting" not in second.err
    assert ["yellow" in one["text"] for one in second.json()] == [True] * 16


def test_a_project_that_was_only_searched_finds_the_nearest_and_predicts(
    command, imported_folder, colour_tower
):
    names = ("predict", imported_folder, "--group", "colour", "--categories", "red,blue", "--json")
    red = command("search", imported_folder, "--text", "red", "--matches", "--json").json()
    near = command("search", imported_folder, "--image", red[0]["image"], "-k", 3, "--json").json()
    assert ["red" in one["text"] for one in near] == [True] * 3
    labels = {row["image"]: row["label"] for row in command(*names).json()}
    assert {labels[one["image"]] for one in red} == {"red"}


def test_examples_repeat_and_conditions_apply(command, trained_folder):
    images = trained_folder.parent / "collection" / "images"
    like = ("--like", images / "balls_01.png", "--like", images / "balls_03.png")
    run = command("search", trained_folder, *like, "--unlike", images / "boxes_01.png", "-k", 4)
    assert run.out.count("balls_") == 4 and "balls_01" not in run.out
    near = ("--image", images / "balls_01.png", "--where", "labels=stripes", "--json")
    assert "“Without red”" in command("search", trained_folder, "--text", "balls no red").err
    found = command("search", trained_folder, *near).json()
    assert ["stripes_" in one["image"] and one["distance"] > 0 for one in found] == [True] * 10


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--text", "balls", "--where", "size=3"), "no column or label group “size”"),
        (("--text", "balls", "--where", "size"), "COLUMN=VALUE"),
        (("--text", ""), "nothing to search for"),
        (("--queries", "absent.txt"), "absent.txt"),
        (("--like", "absent.png"), "absent.png"),
        (("--text", "balls", "--box", "0,0,1,1"), "part of the --image"),
        (("--image", "a.png", "--box", "0,0,1"), "left, top, right and bottom"),
        (("--text", "balls", "--same", "labels"), "one of the project's own"),
    ],
)
def test_a_bad_search_names_its_cause(command, trained_folder, flags, cause):
    assert cause in command("search", trained_folder, *flags).error
