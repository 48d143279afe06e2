"""What dtgui leaves as it was in a program that imports it."""

import subprocess
import sys

import cv2
import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import dtgui
from dtgui.encoders.image.catalogue import new_encoder

_PROGRAM = """
import csv, os, sys, warnings
import numpy
from PIL import Image

Image.init()
def state():
    return Image.MAX_IMAGE_PIXELS, list(warnings.filters), sorted(Image.OPEN), dict(os.environ)
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
before = state()
import dtgui.model.metric_file, dtgui.encoders.image.network
from dtgui.imaging.decode import load_image
load_image(sys.argv[1], 8)
assert state() == before and "onnxruntime" not in sys.modules
longest_cell = csv.field_size_limit()
import dtgui.sources.formats
assert csv.field_size_limit() == longest_cell
dtgui.encoders.networks.libraries.load_onnxruntime()
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""


def test_importing_and_decoding_change_nothing(photo, tmp_path):
    photo(0).save(tmp_path / "photo.jpg")
    subprocess.run([sys.executable, "-c", _PROGRAM, tmp_path / "photo.jpg"], check=True)


def test_threads_are_not_limited_between_streamed_vectors(tiny_networks, photo):
    def limits():
        return cv2.getNumThreads(), [one["num_threads"] for one in threadpool_info()]

    encoder = new_encoder("dinov2")
    metric = dtgui.Metric(encoder, dtgui.Euclidean().fit(np.eye(encoder.dimensions)).embedding_, {})
    with threadpool_limits(2):
        before = limits()
        for vector in metric.embed_each(photo(seed) for seed in range(3)):
            assert isinstance(vector, np.ndarray) and limits() == before
