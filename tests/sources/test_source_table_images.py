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


@pytest.mark.parametrize(
    ("addresses", "files"),
    [
        (
            ["i.org/2/a/full/400,/0/d.jpg", "i.org/2/b/full/400,/0/d.jpg"],
            ["i.org/2/a/full/400,/0/d.jpg", "i.org/2/b/full/400,/0/d.jpg"],
        ),
        (["i.org/2/a/full/d.jpg", "i.org/2/b/full/d.jpg"], [None, "saved/b/full/d.jpg"]),
        (["a.org/x/1.jpg", "b.org/x/1.jpg"], ["a.org/x/1.jpg", "b.org/x/1.jpg"]),
        (["a.org/red%20caps/1.jpg?v=2", "a.org/hats/1.jpg"], ["red caps/1.jpg", "hats/1.jpg"]),
        (["a.org/x/1.jpg#top", "a.org/y/1.jpg?w=3#a/b"], ["x/1.jpg", "y/1.jpg"]),
        (["a.org/images/large/1.jpg"], ["images/1.jpg"]),
    ],
)
def test_an_address_matches_by_its_whole_path(folder, addresses, files):
    folder.images(*filter(None, files))
    rows = (f'"https://{address}",Number {n}' for n, address in enumerate(addresses))
    folder.write("t.csv", "\n".join(("image,text", *rows)))
    assert said(folder) == {(file, f"Number {n}") for n, file in enumerate(files) if file}


@pytest.mark.parametrize("file", ["a.org/2020/1.jpg", "saved/up/2020/05/1.jpg"])
def test_the_mirror_of_another_address_is_not_taken(folder, file):
    folder.images(file)
    folder.write("t.csv", "image,text\nhttps://a.org/up/2021/05/1.jpg,A stranger\n")
    assert not said(folder)


def test_a_file_that_two_addresses_could_mean_is_given_to_neither(folder):
    folder.images("1.jpg", "2.jpg")
    rows = [
        "https://a.org/x/1.jpg,One",
        *["https://a.org/2.jpg,Two"] * 300,
        "https://a.org/y/1.jpg,Other",
    ]
    folder.write("t.csv", "\n".join(("image,text", *rows)))
    assert said(folder) == {("2.jpg", "Two")}
