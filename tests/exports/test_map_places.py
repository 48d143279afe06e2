import numpy as np
import pytest

from dtgui.errors import Cancelled
from dtgui.project.content.edits import remove_images, restore_images
from dtgui.project.runs.choice import choose_run
from dtgui.workflow.curation.map import lay_out
from dtgui.workflow.importing.batch import add_pair
from dtgui.workflow.index.index_cache import IndexCache
from tests.made_up import picture


def space_of(project, method="dt-cos"):
    return IndexCache(project).of(choose_run(project, method))


def places(project):
    layout = lay_out(space_of(project))
    return dict(zip(layout.ids.tolist(), layout.points.tolist(), strict=True))


def cancel(step):
    raise Cancelled


@pytest.mark.parametrize("method", ["dt-cos", "ed"])
def test_a_map_reopens_without_work(project, method):
    with pytest.raises(Cancelled):
        lay_out(space_of(project, method), cancel)
    first = lay_out(space_of(project, method))
    assert first.points.shape == (64, 2) and first.points.dtype == np.float32
    assert (np.diff(first.ids) > 0).all()
    assert np.array_equal(lay_out(space_of(project, method), cancel).points, first.points)


def test_adding_removing_and_restoring_images_moves_no_other(project, tmp_path):
    before = places(project)
    gone = list(before)[:5]
    remove_images(project, gone)
    picture("balls", 99)[0].save(tmp_path / "new.png")
    new = add_pair(project, tmp_path / "new.png", "")
    between = places(project)
    assert set(between) == set(before) - set(gone) | {new}
    assert all(0 <= value <= 1 for value in between[new])
    restore_images(project, gone)
    assert places(project) == before | between == between | before


def test_a_map_of_a_few_images_is_drawn_again_once_they_are_outnumbered(project):
    whole = places(project)
    next((project.cache / "vectors").glob("*/map*")).unlink()
    remove_images(project, list(whole)[3:])
    assert len(places(project)) == 3
    restore_images(project, list(whole)[3:])
    assert places(project) == whole


def test_a_damaged_cache_gives_the_same_map(project):
    before = places(project)
    (path,) = (project.cache / "vectors").glob("*/map*")
    path.write_bytes(path.read_bytes()[:300])
    assert places(project) == before


def test_a_project_without_images_has_an_empty_map(project):
    remove_images(project, space_of(project).ids.tolist())
    assert lay_out(space_of(project)).points.shape == (0, 2)
