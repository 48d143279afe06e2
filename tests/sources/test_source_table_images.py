"""Which picture a table means, where several folders hold one of that name."""

import pytest


def said(folder):
    records = folder.scan().records
    return {
        (one.image.relative_to(folder.path).as_posix(), one.text) for one in records if one.text
    }


@pytest.mark.parametrize(
    ("away", "here", "images", "written"),
    [
        ("a/t.csv", "b/t.csv", "b", ""),
        ("a/t.csv", "b/t.csv", "b/images", "images/"),
        ("textiles/t.csv", None, "b", ""),
        ("a/t.csv", None, "b/images", "images/"),
        ("a/annotations/t.csv", None, "b/images", ""),
        ("a/t.csv", "t.csv", "images", "images/"),
        ("t.csv", "b/t.csv", "b", ""),
        ("a.csv", "b.csv", "b", ""),
        ("labels/test.csv", "labels/train.csv", "train", ""),
    ],
)
def test_a_table_whose_images_are_away_leaves_their_namesakes_alone(
    folder, away, here, images, written
):
    folder.images(f"{images}/1.jpg")
    folder.write(away, f"image,text\n{written}1.jpg,A stranger\n")
    if here:
        folder.write(here, f"image,text\n{written}1.jpg,Its own\n")
    assert said(folder) == ({(f"{images}/1.jpg", "Its own")} if here else set())
    assert "missing" in folder.reasons()[f"{written}1.jpg"]


@pytest.mark.parametrize(
    ("table", "image", "written"),
    [
        ("Flickr8k_text/t.csv", "Flicker8k_Dataset/1.jpg", "1.jpg"),
        ("spring/t.csv", "photos/1.jpg", "1.jpg"),
        ("notes/2024/t.csv", "trip/1.jpg", "trip/1.jpg"),
        ("test.csv", "train/1.jpg", "1.jpg"),
    ],
)
def test_a_table_still_finds_its_images_in_another_folder(folder, table, image, written):
    folder.images(image, "train/2.jpg")
    folder.write(table, f"image,text\n{written},A heron\n")
    folder.write("train.csv", "image,text\n2.jpg,A barn\n")
    assert said(folder) == {(image, "A heron"), ("train/2.jpg", "A barn")}
