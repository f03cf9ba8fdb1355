import os
import shutil

import pytest
from hypothesis import settings

from tests.fakes.s3 import FakeS3, run_seaweedfs
from tests.fakes.world import World

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()


@pytest.fixture
def s3():
    fake = FakeS3()
    yield fake
    fake.close()


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    """The address of a real S3 server."""
    if shutil.which("weed") is None:
        pytest.skip("SeaweedFS's weed is not on PATH.")
    with run_seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as url:
        yield url


@pytest.fixture(params=["sqlite", "moto", "seaweedfs"])
def anywhere(world, request):
    """The world, with each kind of ledger in turn."""
    if request.param != "sqlite":
        world.use_s3(
            request.getfixturevalue("s3").url if request.param == "moto" else request.getfixturevalue("seaweedfs")
        )
    return world
