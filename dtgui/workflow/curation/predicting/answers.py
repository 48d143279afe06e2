"""Checking by command or from Python: drawing a sample, and taking its rows back with verdicts.

A sample is noted in the cache when it is drawn. So the rows need say nothing of where they came
from, and they vouch only once all of them are back.
"""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dtgui.atomic import replacing
from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import list_categories, valid_name
from dtgui.project.content.choosing import named_images
from dtgui.project.content.label_groups import keyword_group
from dtgui.project.content.predictions import Prediction, Sample, Target, Verdict, store_checks
from dtgui.project.content.scope import Scope, scope_ids
from dtgui.project.project import Project
from dtgui.project.runs.run import Run
from dtgui.sources.record import label_key
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.groups import Predictor
from dtgui.workflow.curation.predicting.requests import PredictionRequest
from dtgui.workflow.index.index_cache import IndexCache

_FOLDER = "samples"

Key = tuple[int, str]  # an image, and its label's key


class _Note(NamedTuple):
    path: Path
    sample: Sample
    waiting: set[Key]  # for an answer


def draw_sample(
    indexes: IndexCache,
    run: Run,
    request: PredictionRequest,
    count: int,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[str, list[Prediction]]:
    """The group's name, and random labels to check."""
    if count < 1 or seed < 0:
        raise DtguiError("A sample needs a size of 1 or more, and a seed of 0 or more.")
    sample = request.proposer(Predictor(indexes), run, progress).draw(request.scope, count, seed)
    name = hashlib.sha256(repr(sample).encode()).hexdigest()[:16]
    _write(_Note(indexes.project.cache / _FOLDER / f"{name}.json", sample, _keys(sample)))
    return sample.target.group, sample.labels


def store_answers(project: Project, request: PredictionRequest, rows: Any) -> dict[str, Any]:
    """`rows` are those of samples, each with "right". If one is at fault, none is stored.

    Rows that make no whole sample only teach.
    """
    verdicts = _verdicts(project, rows)
    group = request.label_group(project).name if request.keywords else request.group
    notes = _notes(project, group or str(rows[0].get("group", "")), verdicts.keys())
    target = _target(project, request, rows, notes[0].sample.target if notes else None)
    whole = [one.sample for one in notes if not one.waiting]
    store_checks(project, target, list(verdicts.values()), whole)
    for note in notes:  # a whole one starts again, as its checks may be undone
        _write(note._replace(waiting=note.waiting or _keys(note.sample)))
    loose = set(verdicts).difference(*map(_keys, whole))
    if loose:
        open_note = next((one for one in notes if loose <= _keys(one.sample)), None)
        why = (
            f"their sample lacks an answer for {counted(len(open_note.waiting), 'more row')}"
            if open_note
            else "they are not all the rows of a sample that this project drew"
        )
        warn(f"The labeller learns from {counted(len(loose), 'answer')} that cannot vouch: {why}.")
    return {
        "group": target.group,
        "answered": len(verdicts),
        "right": sum(one.right for one in verdicts.values()),
        "checked": len(verdicts) - len(loose),
    }


def _verdicts(project: Project, rows: Any) -> dict[Key, Verdict]:
    if not isinstance(rows, Sequence) or not all(isinstance(row, Mapping) for row in rows):
        raise DtguiError("The answers must be a list of rows, as “--sample N --json” prints it.")
    if not rows:
        raise DtguiError("There are no answers to store.")
    for number, row in enumerate(rows, 1):
        named = all(isinstance(row.get(key), str) for key in ("image", "label"))
        if not named or row.get("right") not in (True, False):
            raise DtguiError(
                f'Row {number} needs an "image", a "label", and "right": true or false. Answer '
                "every row: a sample with the hard ones left out vouches for too much."
            )
    images, verdicts = named_images(project, [row["image"] for row in rows]), dict[Key, Verdict]()
    for number, row in enumerate(rows, 1):
        if len(ids := images.get(row["image"], [])) != 1:
            problem = "several images of that name" if ids else "no such image"
            raise DtguiError(f"Row {number}: {project.name} has {problem}: {row['image']}")
        verdict = Verdict(ids[0], row["label"], bool(row["right"]))
        if verdicts.setdefault((ids[0], label_key(row["label"])), verdict).right != verdict.right:
            raise DtguiError(f"Row {number} contradicts an earlier row about {row['image']}.")
    return verdicts


def _target(
    project: Project, request: PredictionRequest, rows: Sequence[Mapping], drawn: Target | None
) -> Target:
    """What the request leaves open is as it was for the sample."""
    own = rows[0].get("group")
    if drawn:
        own, categories = drawn.group, request.categories or drawn.categories
        request = request._replace(
            categories=categories, multiple=request.multiple or drawn.multiple
        )
    if request.group is None and not request.keywords and own:
        keywords = PredictionRequest(keywords=True)
        is_keywords = own == keywords.label_group(project).name and not request.categories
        request = request._replace(keywords=is_keywords, group=None if is_keywords else str(own))
    group = request.label_group(project)
    names = [*(one.name for one in list_categories(project, group.id)), *request.categories]
    any_word = request.keywords or group == keyword_group(project)
    known = {label_key(valid_name(name)) for name in names}
    for number, row in enumerate(rows, 1):
        if label_key(str(row.get("group", group.name))) != label_key(group.name):
            raise DtguiError(f"Row {number} is of the group “{row['group']}”, not “{group.name}”.")
        if not any_word and label_key(row["label"]) not in known:
            raise DtguiError(f"Row {number}: “{group.name}” has no category “{row['label']}”.")
    return Target(group.name, group.multiple, request.categories)


def _notes(project: Project, group: str, answered: Collection[Key]) -> list[_Note]:
    """Of the samples that hold some of these rows: the one with most first, and else the latest."""
    notes, paths = [], (project.cache / _FOLDER).glob("*.json")
    for path in sorted(paths, key=lambda one: -one.stat().st_mtime_ns):
        with suppress(ValueError, TypeError):  # a damaged note is as none
            note = _read(path)
            same = not group or label_key(group) == label_key(note.sample.target.group)
            if same and not _keys(note.sample).isdisjoint(answered):
                present = set(scope_ids(project, Scope.of(image for image, _ in note.waiting)))
                waiting = {key for key in note.waiting if key[0] in present}
                notes.append(note._replace(waiting=waiting.difference(answered)))
    notes.sort(key=lambda one: (-len(_keys(one.sample).intersection(answered)), len(one.waiting)))
    return [one for one in notes if one.sample.target.group == notes[0].sample.target.group]


def _keys(sample: Sample) -> set[Key]:
    return {(one.image, label_key(one.label)) for one in sample.labels}


def _write(note: _Note) -> None:
    sample = [*note.sample[:-1], note.sample.images.hex()]
    note.path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(note.path) as stream:
        stream.write(json.dumps([sample, sorted(note.waiting)]).encode())


def _read(path: Path) -> _Note:
    (target, labels, chance, categories, images), waiting = json.loads(path.read_bytes())
    labels = [Prediction(*one) for one in labels]
    sample = Sample(Target(*target), labels, chance, categories, bytes.fromhex(images))
    return _Note(path, sample, set(map(tuple, waiting)))
