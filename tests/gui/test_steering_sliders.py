from dtgui import Project, Recipe, list_runs, rename_run, train


def test_undo_takes_a_whole_drag_back_and_the_grids_stay_in_line(app, trained_folder):
    with Project(trained_folder) as project:
        name = train(project, Recipe(learn_from={"text": 1, "labels": 1})).name
    app.open(trained_folder)
    app.go("compare")
    left, right = app.compare.sides
    slider = right.weights.sliders["labels"]
    assert slider.isVisible() and left.grid.geometry().top() == right.grid.geometry().top()
    slider.setSliderDown(True)
    for value in (14, 20):
        slider.setValue(value)
        right.weights._timer.timeout.emit()
        app.settle()
    slider.setSliderDown(False)
    app.session.edit(rename_run, name, "mine")
    app.settle()
    assert [block.weight for block in list_runs(app.project)[-1].blocks] == [0.333, 0.667]
    app.press("Ctrl+Z")
    run = list_runs(app.project)[-1]
    assert (run.name, [block.weight for block in run.blocks], slider.value()) == (
        "mine",
        [1, 1],
        10,
    )
