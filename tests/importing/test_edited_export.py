"""Exporting the pairs, mending them in a spreadsheet, and importing the table."""

from dtgui import Project, export, import_sources
from dtgui.project.content import edits
from dtgui.project.content.images import column_values
from dtgui.project.content.label_groups import list_groups
from dtgui.sources.record import Columns, Options
from dtgui.workflow.export.listing import project_records
from dtgui.workflow.importing.batch import import_again
from tests.made_up import read_table, write_table
from tests.project.looking import collection, draw, ids, labels, rows


def mend(path, **changes):
    def name(row):
        return row["image"].rpartition("/")[2].removesuffix(".png")

    return write_table(path, [row | changes.get(name(row), {}) for row in read_table(path)])


def test_the_changes_are_the_users_edits_and_outlast_the_next_import(imported_project):
    project, table = imported_project, collection(imported_project) / "export.csv"
    export(project, table, "pairs")
    assert not import_sources(project, table).changes
    mend(table, balls_00={"text": "mended"}, balls_01={"labels": "new"}, balls_02={"split": "test"})
    assert import_sources(project, table).updated == 3
    mended = rows(project)
    assert (mended["balls_00"].text, mended["balls_02"].held_out) == ("mended", True)
    assert labels(project)["balls_01"] == {"new"}
    assert "export.csv" in import_sources(project, collection(project)).skipped[0].name
    assert rows(project) == mended
    edits.set_text(project, *ids(project, "balls_00"), "typed later")
    assert not import_again(project).changes
    export(project, table, "pairs")  # it has not become one of the user's sources


def test_groups_cells_and_predictions_make_the_round_trip(empty_project, tmp_path):
    project, table = empty_project, tmp_path / "export.csv"
    listed = [
        {"image": draw(tmp_path / f"{name}.png", number).name, "type": kind, "price": "5"}
        for number, (name, kind) in enumerate(zip("abc", ("cap", "bag", ""), strict=True))
    ]
    source = write_table(tmp_path / "shop.csv", listed)
    import_sources(project, source, Options(columns=Columns("image", (), ("type",), "")))
    with project.editing("Predict") as edit:
        edit.execute("INSERT INTO labels VALUES (3, 1, 'predicted', 0.75)")
    export(project, table, "pairs")
    with Project(tmp_path / "second", "create") as second:
        import_sources(second, table)
        assert list(project_records(second)) == list(project_records(project))
        import_sources(second, mend(table, a={"group: type": "bag", "price": "9"}))
        assert labels(second)["a"] == {"bag"}
    import_sources(project, table)
    write_table(source, [row | {"type": row["type"] and "belt", "price": "6"} for row in listed])
    import_again(project)
    assert labels(project) == {"a": {"bag"}, "b": {"belt"}, "c": {"bag"}}
    assert (rows(project)["c"].predicted, list_groups(project)[0].multiple) == ((1,), False)
    assert [one["price"] for one in column_values(project, [1, 2]).values()] == ["9", "6"]
