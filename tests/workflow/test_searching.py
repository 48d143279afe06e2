import shutil

import numpy as np
import pytest

from dtgui import DtguiError
from dtgui.progress import silent
from dtgui.project.content import edits
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import rank
from dtgui.workflow.search.text_explainer import TextExplainer, find_topics
from tests.project.looking import (
    active_space,
    active_vectors,
    collection,
    ids,
    image_file,
    import_rows,
    nearest,
    rows,
)


def _kinds(project, found):
    """What is drawn in each of these images."""
    names = {row.id: name for name, row in rows(project).items()}
    return [names[image].split("_")[0] for image in found]


def test_several_images_query_as_their_mean_and_are_not_their_own_neighbours(trained_project):
    project = trained_project
    vectors, everyone = active_vectors(project), [row.id for row in rows(project).values()]
    distances = np.linalg.norm(vectors - vectors[[1, 20]].mean(axis=0), axis=1)
    order = [at for at in distances.argsort() if at not in (1, 20)]
    query = Query(like=(everyone[1], everyone[20]), by_distance=True)
    ranking = rank(active_space(project), query, 5)
    assert [hit.id for hit in ranking.hits(5)] == [everyone[at] for at in order[:5]]
    assert [hit.value for hit in ranking.hits(5)] == pytest.approx(distances[order[:5]])
    assert [ranking.rank_of(everyone[at]) for at in (order[2], order[40], 1)] == [3, 41, None]


def test_a_search_can_keep_to_held_out_images(trained_project):
    hits = nearest(
        active_space(trained_project), ids(trained_project, "balls_00"), 99, held_out=True
    )
    assert {hit.id for hit in hits} == {r.id for r in rows(trained_project, "held_out").values()}


def test_a_file_finds_its_copies_but_not_itself(trained_project):
    project, path = trained_project, image_file(trained_project, "balls_00")
    shutil.copy(path, collection(project) / "copy.png")
    import_rows(project, ("copy.png",))
    index, (original, copy) = active_space(project), ids(project, "balls_00", "copy")
    by_file = nearest(index, [path], 99)
    assert (by_file[0].id, len(by_file)) == (copy, 64)
    pasted = nearest(index, [path.read_bytes()], 2)
    assert [hit.id for hit in pasted] == [original, copy]


def test_two_images_are_explained_by_real_words_and_texts_that_they_share(trained_project):
    explainer = TextExplainer(active_space(trained_project))
    pair = ids(trained_project, "boxes_01", "boxes_03")
    gloss = explainer.gloss(*(explainer.relevance([image], silent) for image in pair))
    assert set(gloss.words[:2]) == {"square", "boxes"}
    assert gloss.landmarks[0][0].endswith("boxes")
    edits.remove_images(trained_project, pair)
    with pytest.raises(DtguiError, match="no longer in the project"):
        TextExplainer(active_space(trained_project)).relevance(pair, silent)


def test_the_main_topic_pairs_words_with_the_images_that_they_name(trained_project):
    topics = find_topics(TextExplainer(active_space(trained_project)), images=4)
    shares = [topic.share for topic in topics]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=1e-3)
    for pole in topics[0].poles:
        assert set(_kinds(trained_project, pole.images)) <= set(pole.words)
