import shutil

from dtgui import Project, import_sources, review


def test_copies_are_listed_before_any_training(imported_folder, command):
    original = imported_folder.parent / "collection" / "images" / "boxes_00.png"
    with Project(imported_folder) as project:
        import_sources(project, copy := shutil.copy(original, original.with_name("twin.png")))
    listed = command("review", imported_folder)
    assert listed.out == f"{copy}\tcopy\tof {original}\tidentical\n"
    assert "Captions and labels were not checked" in listed.err


def test_the_command_and_python_find_the_same(trained_folder, command):
    found = command("review", trained_folder, "--json", "--category", "balls").json()
    assert found and all("balls_" in one["image"] for one in found)
    with Project(trained_folder, "read") as project:
        assert review(project, category="balls") == found
