from PIL import Image


def test_the_dialog_shows_the_guessed_text_and_takes_another_encoding(app, tmp_path):
    Image.new("RGB", (80, 60), "gold").save(tmp_path / "boat.png")
    (tmp_path / "boat.txt").write_bytes("Żółta łódź".encode("cp1250"))
    app.drop([tmp_path / "boat.png"])
    chooser = app.dialog.encodings
    assert chooser.isVisible()
    assert [row[0] for row in chooser.samples.rows] == ["boat.txt"]
    app.pick(chooser.encoding, "Central European (Windows) · cp1250")
    assert chooser.samples.rows == [("boat.txt", "cp1250", "Żółta łódź")]
    app.click_button("Import")
    assert app.stored()["boat.png"].text == "Żółta łódź"
