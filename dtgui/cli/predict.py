"""The command that fills in labels and keywords."""

import json
from argparse import Namespace

from dtgui.cli.console import plain, print_json, tell
from dtgui.cli.opening import chosen_run, opened
from dtgui.project.content.label_groups import choose_group
from dtgui.project.content.predictions import confirm_predictions, withdraw_predictions
from dtgui.project.project import Project
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.keywords import keyword_group
from dtgui.workflow.curation.predicting.predictions import Predictions
from dtgui.workflow.curation.predicting.requests import PredictionRequest, fill_in, prediction_rows

_SURE = 0.95


def predict(arguments: Namespace) -> None:
    if arguments.confirm or arguments.withdraw:
        _settle(arguments)
        return
    with opened(arguments, "read" if arguments.accept is None else "write") as (indexes, progress):
        run = chosen_run(indexes.project, arguments)
        request = PredictionRequest(*(getattr(arguments, one) for one in PredictionRequest._fields))
        found = fill_in(indexes, run, request, progress)
        rows = prediction_rows(indexes.of(run), found)
    if arguments.json:  # a row at a time, as there may be millions
        print("[", end="")
        for number, row in enumerate(rows):
            print("," if number else "", "\n  ", json.dumps(row), sep="", end="")
        print("\n]")
    else:
        for row in rows:
            print(*(plain(value) for value in row.values()), sep="\t")
    tell(_summary(found, arguments))


def _summary(found: Predictions, arguments: Namespace) -> str:
    if arguments.accept is not None:
        if not len(found):
            return f"No prediction is {arguments.accept:.0%} sure, so no image was labelled."
        return f"Labelled {found.in_words}. “--withdraw” takes the labels off again."
    if not len(found):
        what = "words" if arguments.keywords else f"a label in “{found.group}”"
        return f"There is nothing to predict: every image has {what}."
    sure = found.at_least(_SURE)
    advice = f" “--accept {_SURE}” would label {sure.in_words}." if len(sure) else ""
    return f"Nothing was changed.{advice}"


def _settle(arguments: Namespace) -> None:
    change, done = (
        (confirm_predictions, "confirmed")
        if arguments.confirm
        else (withdraw_predictions, "withdrawn")
    )
    with Project(arguments.project) as project:
        keywords = arguments.keywords
        group = keyword_group(project) if keywords else choose_group(project, arguments.group)
        count = change(project, group.id) if group else 0
    if arguments.json:
        print_json({done: count})
    where = f" in “{group.name}”" if group else ""
    tell(f"{counted(count, 'predicted label')} {done}{where}.")
