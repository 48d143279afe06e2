import pytest

from dtgui.project.project import Project


@pytest.fixture
def project(trained_folder):
    with Project(trained_folder) as opened:
        yield opened
