def test_runs_are_listed_chosen_told_apart_renamed_and_deleted(command, trained_folder, tmp_path):
    project = trained_folder

    def runs():
        return {run["name"]: run for run in command("runs", project, "--json").json()}

    for name, ridge in (("soft", 5), ("hard", 0.01)):
        made = command(
            "train", project, "--method=kernel-ridge", f"--set=ridge={ridge}", "--name", name
        )
        assert f"“{name}”" in made.out
    assert list(runs()) == ["ed-classic", "dt-cos-classic", "soft", "hard"]
    assert runs()["soft"]["recipe"]["settings"] == {"ridge": 5}
    scored = command("evaluate", project, "--run", "soft", "--json").json()["methods"]
    assert [one["run"] for one in scored] == ["ed-classic", "soft"]
    assert scored[1]["map"] == runs()["soft"]["figures"]["map"]
    assert command("runs", project, "--diff", "soft", "hard", "--json").json()["ridge"] == [
        "5.0",
        "0.01",
    ]

    image = project.parent / "collection/images/balls_01.png"
    by_run, by_method, other = (
        command("search", project, "--image", image, "--json", *flags).json()
        for flags in (["--run", "hard"], ["--method", "kernel-ridge"], ["--run", "soft"])
    )
    assert by_run == by_method != other

    command("use", project, "--run", "soft")
    command("runs", project, "--rename", "soft", "[b]kept")
    assert "[b]kept" in command("runs", project, "--delete", "hard").out
    assert [name for name, run in runs().items() if run["active"]] == ["[b]kept"]
    assert "“[b]kept”" in command("export", project, tmp_path / "m.npz", "--run", "hard").error
    assert "ED cannot" in command("runs", project, "--delete", "ed-classic").error
    assert "Name a method" in command("use", project).error


def test_a_setting_goes_to_the_methods_that_have_it(command, trained_folder):
    methods = command("compare", trained_folder, "--set", "ridge=3", "--json").json()["methods"]
    ridges = {
        one["method"]: one["settings"]["ridge"] for one in methods if "ridge" in one["settings"]
    }
    assert ridges == {"cca": 3, "kernel-ridge": 3}
    assert "No method has" in command("compare", trained_folder, "--set", "gamma=3").error


def test_sources_and_their_weights_are_typed_as_flags(command, trained_folder):
    command("train", trained_folder, "--learn-from", "Text", "--learn-from", "labels=0.5")
    command("use", trained_folder, "--weight", "labels=2")
    run = command("runs", trained_folder, "--json").json()[-1]
    assert (run["name"], run["weights"]) == (
        "dt-cos-classic-text+labels=0.5",
        {"text": 1, "labels": 2},
    )
    assert "†" in command("evaluate", trained_folder).out
    assert "0 or more" in command("train", trained_folder, "--learn-from", "labels=nan").error
