"""`dtgui embed --scheduler`, on a cluster of two workers on this machine's loopback address."""

import shutil

import numpy as np
import pytest

import dtgui
from dtgui.errors import Cancelled
from dtgui.model.metric import Metric
from dtgui.project.content.files import checksum

distributed = pytest.importorskip("distributed")
from dtgui.workflow.index import embedding_cluster  # noqa: E402


@pytest.fixture(autouse=True)
def no_leaked_threads():
    """Dask keeps idle threads for the life of the process."""


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(embedding_cluster, "PART_IMAGES", 2)
    with distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as made:
        yield made


@pytest.fixture
def job(trained_project, tmp_path):
    """The metric's file, a folder of 16 images and a broken one, and the output."""
    dtgui.export(trained_project, tmp_path / "metric.npz")
    (images := tmp_path / "images").mkdir()
    for path in sorted(trained_project.folder.parent.glob("collection/images/*"))[::4][:16]:
        shutil.copy(path, images)
    (images / "broken.png").write_bytes(b"no picture")
    return tmp_path / "metric.npz", images, tmp_path / "out.npz"


def embed(cluster, job, progress):
    metric, images, output = job
    loaded, digest = dtgui.load_metric(metric), checksum(metric)
    address = cluster.scheduler_address
    return embedding_cluster.embed_on_cluster(address, loaded, digest, [images], output, progress)


def assert_as_on_one_machine(job):
    metric, images, output = job
    with np.load(output) as written:
        paths, vectors = written["paths"].tolist(), written["vectors"]
    assert sorted(paths) == sorted(str(one) for one in images.iterdir() if one.stem != "broken")
    assert np.allclose(vectors, dtgui.load_metric(metric).embed(paths), atol=1e-4)


def test_a_lost_worker_loses_no_image(cluster, job, tmp_path):
    lost = []

    def lose_a_worker(step):
        if "cluster" in step.stage and step.done and not lost:
            lost.append(step.done)
            cluster.sync(cluster.workers[0].close, executor_wait=False)

    count, skipped = embed(cluster, job, lose_a_worker)
    assert lost[0] < count == 16
    assert len(cluster.scheduler.workers) == 1
    assert [name for name, _ in skipped] == [str(job[1] / "broken.png")]
    assert_as_on_one_machine(job)
    with dtgui.Project(tmp_path / "other", "create") as project:
        dtgui.import_sources(project, job[1])
        assert dtgui.train(project, dtgui.Recipe(str(job[2]), "ed")).features_key


def test_a_stopped_command_goes_on_with_what_is_left_or_changed(cluster, job, command, monkeypatch):
    metric, images, output = job
    monkeypatch.setattr(embedding_cluster, "_PARTS_IN_FLIGHT", 1)

    def stop(step):
        if "cluster" in step.stage and step.done == 6:
            raise Cancelled

    with pytest.raises(Cancelled):
        embed(cluster, job, stop)
    assert not output.exists()
    first, *_, last = sorted(one for one in images.iterdir() if one.stem != "broken")
    shutil.copy(last, first)
    sent, embed_each = [], Metric.embed_each
    with monkeypatch.context() as patch:
        patch.setattr(
            Metric, "embed_each", lambda m, some: sent.extend(some) or embed_each(m, some)
        )
        done = command(
            "embed", metric, images, "-o", output, "--scheduler", cluster.scheduler_address
        )
    assert done.status == 0, done.err
    assert str(first) in sent
    assert len(sent) <= 17 - 5 + 1
    assert_as_on_one_machine(job)
    assert not list(output.parent.glob("*.parts"))


def test_a_scheduler_that_has_gone_is_named(cluster, job, command, monkeypatch):
    monkeypatch.setattr(embedding_cluster, "_CONNECT_SECONDS", 0.2)
    metric, images, output = job
    address = cluster.scheduler_address
    cluster.close()
    assert address in command("embed", metric, images, "-o", output, "--scheduler", address).error
    assert (
        "needs an address" in command("embed", metric, images, "-o", output, "--scheduler=").error
    )
