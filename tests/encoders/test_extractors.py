import json

import numpy as np
import pytest
from PIL import Image

from dtgui.encoders.image.catalogue import new_encoder, restore_encoder
from dtgui.errors import Cancelled, DtguiError
from dtgui.imaging.decode import ImageError


@pytest.fixture(scope="module")
def training(photo):
    return [photo(seed) for seed in range(3)]


@pytest.fixture(scope="module", params=["classic", "sift"])
def extractor(request, training):
    return fitted(request.param, training)


def fitted(name, images, **options):
    extractor = new_encoder(name)
    extractor.fit(images, **options)
    return extractor


def test_a_recompressed_copy_is_nearer_than_other_pictures(extractor, photo, encoded):
    vectors = np.array([extractor.extract(photo(seed)) for seed in range(10, 16)])
    query = extractor.extract(encoded(photo(13), "JPEG", quality=90))
    assert (query.shape, query.dtype) == ((extractor.dimensions,), np.float32)
    assert np.linalg.norm(vectors - query, axis=1).argmin() == 3


@pytest.mark.parametrize("size", [(64, 64), (1, 1), (4000, 2), (2, 4000), (191, 33)])
@pytest.mark.parametrize("colour", ["white", "black", "teal"])
def test_featureless_images_give_finite_vectors_that_are_not_zero(extractor, size, colour):
    vector = extractor.extract(Image.new("RGB", size, colour))
    assert np.isfinite(vector).all()
    assert vector.any()


def test_the_seed_decides_the_codebooks(extractor, training):
    assert fitted(extractor.name, training).key() == extractor.key()
    assert fitted(extractor.name, training, seed=1).key() != extractor.key()


def test_a_restored_extractor_gives_the_same_vectors(extractor, photo, tmp_path):
    np.savez(tmp_path / "saved.npz", **extractor.arrays())
    settings = json.loads(json.dumps(extractor.settings()))
    with np.load(tmp_path / "saved.npz") as arrays:
        restored = restore_encoder(extractor.name, settings, arrays)
    assert restored.key() == extractor.key()
    np.testing.assert_array_equal(restored.extract(photo(9)), extractor.extract(photo(9)))


@pytest.mark.parametrize("damage", [lambda a: None, lambda a: a[1:], lambda a: a * np.nan])
def test_damaged_codebooks_are_refused(extractor, damage):
    arrays = {name: damage(array) for name, array in extractor.arrays().items()}
    with pytest.raises(DtguiError, match="missing or damaged"):
        restore_encoder(extractor.name, extractor.settings(), arrays)


def test_a_newer_recipe_is_refused(extractor):
    with pytest.raises(DtguiError, match="Update dtgui"):
        restore_encoder(extractor.name, {"version": 99}, extractor.arrays())


def test_a_bad_file_gives_its_reason_and_the_rest_go_on(extractor, photo):
    first, bad, last = extractor.extract_each([photo(4), b"", photo(5)])
    assert isinstance(bad, ImageError)
    np.testing.assert_allclose(first, extractor.extract(photo(4)), atol=1e-3)
    np.testing.assert_allclose(last, extractor.extract(photo(5)), atol=1e-3)


@pytest.mark.parametrize("name", ["classic", "sift"])
def test_one_flat_image_among_bad_files_is_enough_to_fit(name, photo):
    steps = []
    extractor = fitted(name, [b"", Image.new("RGB", (9, 9)), b"junk"], progress=steps.append)
    assert np.isfinite(extractor.extract(photo(0))).all()
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[-1].done == steps[-1].total


@pytest.mark.parametrize("images", [[], [b"junk"]])
def test_fitting_needs_a_readable_image(images):
    with pytest.raises(DtguiError, match="no readable image"):
        fitted("classic", images)


def test_a_cancelled_fit_keeps_the_earlier_codebooks(extractor, training):
    def cancel_half_way(step):
        if step.done > step.total / 2:
            raise Cancelled

    before = extractor.key()
    with pytest.raises(Cancelled):
        extractor.fit(training, seed=5, progress=cancel_half_way)
    assert extractor.key() == before


def test_misuse_is_named(photo):
    with pytest.raises(DtguiError, match="classic, dinov2, sift"):
        new_encoder("surf")
    with pytest.raises(DtguiError, match="fit them first"):
        new_encoder("classic").extract(photo(0))
