from PIL import Image


def test_a_guess_names_the_flag_and_the_choice_is_remembered(command, tmp_path):
    photos, project = tmp_path / "photos", tmp_path / "project"
    photos.mkdir()
    Image.new("RGB", (80, 60), "gold").save(photos / "boat.png")
    (photos / "boat.txt").write_bytes("Żółta łódź".encode("cp1250"))
    assert "no encoding called" in command("import", project, photos, "--encoding", "pl").error
    assert not project.exists()
    told = command("import", project, photos).err
    assert "Read boat.txt as " in told and "--encoding" in told
    for flags in (["--encoding", "windows-1250"], []):
        assert "--encoding" not in command("import", project, photos, *flags).err
        assert command("list", project, "--json").json()[0]["text"] == "Żółta łódź"
