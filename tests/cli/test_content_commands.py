import shutil

import pytest

from dtgui import Project
from dtgui.workflow.importing import batch
from tests.made_up import write_collection
from tests.project.looking import draw


def test_import_makes_a_project_that_list_shows(command, tmp_path):
    table, project = write_collection(tmp_path / "é 猫", per_category=2), tmp_path / "new" / "p"
    run = command("import", project, table)
    assert (run.status, run.out) == (
        0,
        "Added 8 images.\np has 8 images: 4 for training and 4 held out.\n",
    )
    assert "Reading images…" in run.err
    assert "Added 0 images; 8 already" in command("import", project, table).out
    image, listed = table.parent / "images" / "balls_00.png", command("list", project, "--json")
    first = {"image": str(image), "text": "round red balls", "labels": ["balls"], "split": "train"}
    first |= {"groups": {"labels": ["balls"]}, "predicted": {}, "columns": {}}
    first["facts"] = {"width": 96, "height": 72}
    assert (listed.json()[0], len(listed.json()), listed.err) == (first, 8, "")
    assert command("list", project).out.splitlines()[0] == f"{image}\tballs\tround red balls"


def test_skipped_files_are_listed_and_the_status_stays_zero(command, tmp_path):
    draw(tmp_path / "photos" / "good.png", 0)
    (tmp_path / "photos" / "bad.jpg").touch()
    run = command("import", tmp_path / "p", tmp_path / "photos")
    assert (run.status, run.out.splitlines()[0]) == (0, "Added 1 image; 1 skipped.")
    assert "Skipped bad.jpg: the file is empty" in run.err
    assert "No image has text" in run.err and "Warning" not in run.err


@pytest.mark.parametrize(("name", "cause"), [("bad.jpg", "is empty"), ("absent", "does not exist")])
def test_an_import_of_nothing_usable_fails_and_leaves_no_project(command, tmp_path, name, cause):
    (tmp_path / "bad.jpg").touch()
    assert cause in command("import", tmp_path / "p", tmp_path / name).error
    assert not (tmp_path / "p").exists()


def test_a_table_that_reads_two_ways_names_the_flag(command, tmp_path):
    for number, name in enumerate("abcd"):
        draw(tmp_path / f"{name}.png", number)
    table = tmp_path / "table.csv"
    table.write_text("left,right,caption\na.png,b.png,one\nc.png,d.png,two\n")
    assert "--image-column" in command("import", tmp_path / "p", table).error
    command("import", tmp_path / "p", table, "--image-column", "right")
    listed = command("list", tmp_path / "p", "--json").json()
    assert [(one["image"][-5:], one["text"]) for one in listed] == [
        ("b.png", "one"),
        ("d.png", "two"),
    ]


def test_a_caption_cannot_steer_the_terminal(command, tmp_path):
    draw(tmp_path / "a.png", 0).with_suffix(".txt").write_text(
        "red \x9b2J\ttwo\nlines", "utf-8-sig"
    )
    command("import", tmp_path / "p", tmp_path / "a.txt")
    assert command("list", tmp_path / "p").out.split("\t")[2].split() == [
        "red",
        "2J",
        "two",
        "lines",
    ]


def test_sample_fills_a_new_project_only(command, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "SAMPLE", write_collection(tmp_path / "bundled", 2).parent)
    assert command("sample", tmp_path / "p").out.startswith("Added 8 images.")
    assert "is a project already" in command("sample", tmp_path / "p").error


def test_settings_are_shown_and_changed(command, imported_folder):
    assert command("settings", imported_folder).out == "language\tauto\nheld-out\t0.3\ndraws\t5\n"
    command("settings", imported_folder, "--language", "German", "--held-out", "0.5", "--draws", 9)
    assert command("settings", imported_folder).out == "language\tgerman\nheld-out\t0.5\ndraws\t9\n"
    assert "between 0 and 1" in command("settings", imported_folder, "--held-out", "30").error


def test_missing_images_are_reported_and_relinked(command, trained_folder, tmp_path):
    shutil.move(trained_folder.parent / "collection" / "images" / "balls_00.png", tmp_path)
    assert "1 image missing from disk" in command("evaluate", trained_folder).err
    assert command("relink", trained_folder, tmp_path).out == "Relinked 1 image; 0 still missing.\n"


def test_a_project_that_is_open_elsewhere_can_be_listed_but_not_trained(command, imported_folder):
    with Project(imported_folder):
        assert len(command("list", imported_folder, "--json").json()) == 64
        assert "open elsewhere" in command("train", imported_folder).error


def test_wildcards_that_the_shell_left_are_expanded(command, tmp_path):
    for number, name in enumerate(("a.png", "b.png", "[a].png", "c.jpg")):
        draw(tmp_path / name, number)
    assert "Added 1 image." in command("import", tmp_path / "p", tmp_path / "[a].png").out
    assert "Added 2 images; 1 already" in command("import", tmp_path / "p", tmp_path / "*.png").out
    assert "does not exist" in command("import", tmp_path / "p", tmp_path / "*.gif").error


def test_a_failed_import_changes_no_setting(command, imported_folder):
    assert command("import", imported_folder, "absent", "--held-out", "0.9").error
    assert "held-out\t0.3" in command("settings", imported_folder).out


def test_a_listing_sent_to_a_file_keeps_every_script(command, tmp_path, monkeypatch):
    command("import", tmp_path / "p", draw(tmp_path / "猫.png", 0))
    with (tmp_path / "list.txt").open("w", encoding="cp1252") as file, monkeypatch.context() as m:
        m.setattr("sys.stdout", file)
        command("list", tmp_path / "p")
    assert "猫.png" in (tmp_path / "list.txt").read_text("utf-8")


def test_a_project_in_the_photos_folder_hides_no_photo(command, tmp_path):
    draw(tmp_path / "project.png", 0)
    assert "Added 1 image." in command("import", tmp_path, tmp_path).out
