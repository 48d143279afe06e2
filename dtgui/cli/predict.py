"""The command that fills in labels and keywords, and has them checked."""

import json
from argparse import Namespace
from collections.abc import Iterable
from itertools import chain

from dtgui.cli.console import print_json, print_rows, tell
from dtgui.cli.opening import chosen_run, chosen_scope, names_a_listed_run, opened, read_text
from dtgui.errors import DtguiError
from dtgui.project.content.label_groups import choose_group, keyword_group
from dtgui.project.content.predictions import confirm_predictions, withdraw_predictions
from dtgui.project.project import Project
from dtgui.project.runs.registry import list_runs
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.answers import draw_sample, store_answers
from dtgui.workflow.curation.predicting.proposals import FEWEST_CHECKS, USUAL_SHARE, Predictions
from dtgui.workflow.curation.predicting.requests import (
    PredictionRequest,
    fill_in,
    label_as_before,
    prediction_rows,
)
from dtgui.workflow.training.general_model import add_general_model

_UNCHECKED = " To learn how many are right, check some: “--sample 96 --json”, and then “--answers”."
_UNDO = " “--withdraw” takes the labels off again."


def predict(arguments: Namespace) -> None:
    if arguments.confirm or arguments.withdraw:
        _settle(arguments)
    elif arguments.answers is not None:
        _store_answers(arguments)
    else:
        _propose(arguments)


def _propose(arguments: Namespace) -> None:
    if arguments.categories:
        _have_a_run(arguments)
    stores = arguments.accept is not None or arguments.as_before
    with opened(arguments, "write" if stores else "read") as (indexes, progress):
        run = chosen_run(indexes.project, arguments)
        request = _request(arguments)._replace(scope=chosen_scope(indexes.project, arguments))
        groups: list[tuple[str, Iterable]]
        if arguments.sample:
            groups = [
                draw_sample(indexes, run, request, arguments.sample, arguments.seed, progress)
            ]
            summary = (
                'Add "right": true or false to each row of the JSON, and give it to “--answers”.'
                if groups[0][1]
                else "There is nothing to check: no chosen image lacks a confirmed label."
            )
        elif arguments.as_before:
            every = label_as_before(indexes, run, request, progress)
            groups = [(one.target.group, one) for one in every]
            lines = (f"Labelled in “{one.target.group}”: {one.in_words}." for one in every)
            summary = "\n".join(lines) or "No label is as sure as those that were accepted before."
        else:
            found = fill_in(indexes, run, request, arguments.k, arguments.accept, progress)
            groups, summary = [(found.target.group, found)], _summary(found, arguments)
        index = indexes.of(run)
    print_rows(chain.from_iterable(prediction_rows(index, *one) for one in groups), arguments.json)
    tell(summary)


def _have_a_run(arguments: Namespace) -> None:
    """Categories' names need no training: the general model reads them, as it does for a search."""
    with Project(arguments.project, "read") as project:
        if names_a_listed_run(project, arguments) or list_runs(project):
            return
    tell("There is no run yet, so SigLIP 2 will look at every image once.")
    with opened(arguments, "write") as (indexes, progress):
        add_general_model(indexes.project, progress)


def _request(arguments: Namespace) -> PredictionRequest:
    named = arguments.group, arguments.keywords, tuple(arguments.categories), arguments.multiple
    return PredictionRequest(*named)


def _summary(found: Predictions, arguments: Namespace) -> str:
    unchecked = "" if found.checks else _UNCHECKED
    if arguments.accept is not None:
        if not len(found):
            return f"No prediction is {arguments.accept:.0%} sure, so none was stored.{unchecked}"
        return f"Labelled {found.in_words}.{_UNDO}{unchecked}"
    if not len(found):
        what = "words" if arguments.keywords else f"a label in “{found.target.group}”"
        return f"There is nothing to predict for images without {what}."
    sure = found.at_least(found.confidence_for(USUAL_SHARE))
    advice = f" “--accept {USUAL_SHARE}” would label {sure.in_words}." if len(sure) else ""
    return f"Nothing was changed.{advice}{unchecked}"


def _store_answers(arguments: Namespace) -> None:
    try:
        rows = json.loads(read_text(arguments.answers))
    except (ValueError, RecursionError) as error:
        raise DtguiError(f"{arguments.answers} is not JSON: {error}.") from error
    with Project(arguments.project) as project:
        stored = store_answers(project, _request(arguments), rows)
    if arguments.json:
        print_json(stored)
    few = f" A figure takes {FEWEST_CHECKS} at least." * (0 < stored["checked"] < FEWEST_CHECKS)
    count = stored["answered"]
    what = counted(count, "check" if stored["checked"] == count else "answer")
    tell(f"Stored {what} in “{stored['group']}”, of which {stored['right']:,} were right.{few}")


def _settle(arguments: Namespace) -> None:
    change, done = (
        (confirm_predictions, "confirmed")
        if arguments.confirm
        else (withdraw_predictions, "withdrawn")
    )
    with Project(arguments.project) as project:
        keywords = arguments.keywords
        group = keyword_group(project) if keywords else choose_group(project, arguments.group)
        count = change(project, group.id, chosen_scope(project, arguments)) if group else 0
    if arguments.json:
        print_json({done: count})
    where = f" in “{group.name}”" if group else ""
    tell(f"{counted(count, 'predicted label')} {done}{where}.")
