import os

import pytest
from hypothesis import settings

from tests.fakes.world import World

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()
