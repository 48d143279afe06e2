import shutil

import numpy as np
from PIL import Image

from dtgui import import_sources
from dtgui.project.cache.thumbnails import thumbnail
from tests.project.looking import rows


def test_a_large_image_shows_without_its_cache_and_then_without_its_file(empty_project, tmp_path):
    project, path = empty_project, tmp_path / "large.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 600, 3), np.uint8)).save(path)
    import_sources(project, path)
    row = rows(project)["large"]
    shutil.rmtree(project.cache)
    content = path.read_bytes()
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (300, 300, 3), np.uint8)).save(path)
    thumbnail(project, row.path, row.hash, 100)  # another picture's, which must not be kept
    path.write_bytes(content)
    assert thumbnail(project, row.path, row.hash, 100).size == (100, 50)
    path.unlink()
    assert thumbnail(project, row.path, row.hash, 100).size == (100, 50)
