import pytest

from tests.server.parts import external_postgres
from tests.support.stack import Stack


@pytest.fixture
def new_stack(tmp_path):
    """Makes stacks that are not started yet, and stops them after the test."""
    made = []

    def make(name="home", **options):
        made.append(Stack(tmp_path / name, **options))
        return made[-1]

    yield make
    for stack in made:
        stack.stop()


@pytest.fixture(scope="package")
def postgres_16(tmp_path_factory):
    with external_postgres(tmp_path_factory.mktemp("postgres16")) as server:
        yield server
