from tests.made_up import read_table, write_table
from tests.project.looking import files


def test_changes_are_printed_and_a_dry_run_makes_none(command, imported_folder):
    table = imported_folder.parent / "collection" / "pairs.csv"
    first, _, *rest = read_table(table)
    write_table(table, [first | {"text": "mended"}, *rest])
    before = files(imported_folder)
    tried = command("import", imported_folder, "--dry-run", table)
    assert files(imported_folder) == before
    announced = [
        "This import will take 1 image out of the project and change the text of 1 image.",
        "  Taken out: balls_01.png: “round red balls” -> nothing",
        "  Text: balls_00.png: “round red balls” -> “mended”",
    ]
    assert tried.out.splitlines()[:3] == announced
    assert "; 1 updated; 1 no longer in the sources; 62 already" in tried.out
    assert tried.out.endswith("Nothing was changed.\n")
    assert command("import", imported_folder).out.splitlines()[:3] == announced
    assert len(command("list", imported_folder, "--json").json()) == 63


def test_a_dry_run_makes_no_project(command, imported_folder, tmp_path):
    run = command("import", tmp_path / "new", imported_folder.parent / "collection", "--dry-run")
    assert (run.out, (tmp_path / "new").exists()) == (
        "Would add 64 images. Nothing was changed.\n",
        False,
    )
    assert "Name files or folders" in command("import", tmp_path / "new").err


def test_label_columns_become_groups_and_losing_one_is_a_warning(command, imported_folder):
    table = imported_folder.parent / "collection" / "pairs.csv"
    write_table(
        table, [row | {"size": "L", "colour": "red", "id": "7"} for row in read_table(table)]
    )
    flags = ("--labels-column", "size", "--labels-column", "colour")
    assert "labels of 4 categories will go" in command("import", imported_folder, table, *flags).err
    first = command("list", imported_folder, "--json").json()[0]
    assert (first["groups"], first["columns"]["id"]) == ({"size": ["L"], "colour": ["red"]}, "7")
    assert "will" not in command("import", imported_folder, table, "--encoding", "utf-8").out


def test_a_blank_first_cell_does_not_cost_a_group_its_place(command, imported_folder, tmp_path):
    table = imported_folder.parent / "collection" / "pairs.csv"
    first, *rest = (row | {"size": "L", "colour": "red"} for row in read_table(table))
    write_table(table, [first | {"size": ""}, *rest])
    command("import", tmp_path / "p", table, "--labels-column=size", "--labels-column=colour")
    command("copy", tmp_path / "p", tmp_path / "sorted", "--by-category")
    assert {folder.name for folder in (tmp_path / "sorted").iterdir()} == {"L", "Unlabelled"}
