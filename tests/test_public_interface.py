"""What programs written against a release rely on."""

import inspect
import os
import re
import runpy
import sys

import pytest

import dtgui

# The release's names, each with the arguments that it took, in order.
RELEASED = {
    "load_metric": "path",
    "Metric": "extractor embedding manifest",
    "DistanceTransfer": "kernel objective centre regularisation eta epsilon n_landmarks smoothing "
    "picture_weight sharpness histograms progress random_state",
    "CCA": "ridge n_components histograms progress random_state",
    "Euclidean": "histograms progress random_state",
    "HTL": "n_components text_weight histograms progress random_state",
    "KernelRidge": "ridge sharpness histograms progress random_state",
    "KMLDML": "text_weight image_weight sharpness histograms progress random_state",
    "TextEncoder": "language",
    "tune": "name X y groups landmarks progress fixed",
    "text_agreement": "vectors text_features",
    "Project": "folder access",
    "Recipe": "features method seed everything tune refit_codebooks settings",
    "import_sources": "project sources options progress",
    "train": "project recipe progress",
    "compare_methods": "project recipe progress",
    "landmark_curve": "project recipe progress",
    "evaluate": "project progress",
    "export": "project path what method progress",
}
# Programs get these from dtgui, and do not make them.
RESULTS = {"Metric", "Run", "DtguiError", "DtguiWarning", "Cancelled"}


@pytest.mark.parametrize("name", RELEASED)
def test_released_names_take_their_arguments_and_need_no_new_one(name):
    assert name in dtgui.__all__
    parameters, released = (
        inspect.signature(getattr(dtgui, name)).parameters,
        RELEASED[name].split(),
    )
    assert list(parameters)[: len(released)] == released
    assert all(one.default is not one.empty for one in list(parameters.values())[len(released) :])


def test_on_a_mac_the_two_openmp_libraries_start_no_threads(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "platform", "darwin")
    runpy.run_path(dtgui.__file__)
    assert os.environ == {"KMP_DUPLICATE_LIB_OK": "True", "OMP_NUM_THREADS": "1"}


def test_every_public_parameter_is_documented():
    lacking = {
        f"{name}({parameter})"
        for name in set(dtgui.__all__) - RESULTS
        for parameter in inspect.signature(getattr(dtgui, name)).parameters
        if not re.search(rf"\b{parameter}\b", getattr(dtgui, name).__doc__ or "")
    }
    assert not lacking
