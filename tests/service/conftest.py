from contextlib import closing

import pytest
from starlette.testclient import TestClient

from tests.jobs.conftest import small_disk as small_disk
from tests.jobs.samples import write_graph
from tightknit_jobs.service.access import allow
from tightknit_jobs.service.app import make_app
from tightknit_jobs.service.database import Database
from tightknit_jobs.service.queue import Queue
from tightknit_jobs.service.state import State
from tightknit_jobs.service.supervisor import Supervisor
from tightknit_jobs.service.timetable import Timetable


@pytest.fixture
def root(tmp_path):
    (write_graph(tmp_path / "data/edges.csv").parent / "allowed.toml").write_text(
        'type = "local"\nworkers = 2'
    )
    return tmp_path / "data"


@pytest.fixture
def service(root):
    """A service that starts no job by itself. Its own folder lies inside its data root."""
    state = State(root / "state")
    state.create()
    access = allow([str(root), "memory://bucket/allowed"], [str(root / "allowed.toml")], state.path)
    with closing(Database(state.database)) as database:
        yield Supervisor(state, Queue(database, 2, 5), Timetable(database), access, 1)


@pytest.fixture
def api(service):
    token = service.state.read_token()
    with TestClient(make_app(service, token), headers={"Authorization": f"Bearer {token}"}) as client:
        yield client
