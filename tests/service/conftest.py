import pytest
from fastapi.testclient import TestClient

from elmscreen.data.cohort import Cohort
from elmscreen_store import blobs, models
from elmscreen_store.database import Database
from elmscreen_store.settings import Settings
from elmscreen_web.app import create_app
from elmscreen_web.services import accounts
from support.rest import upload, work_through
from support.servers import mail_server


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    database = Database(Settings(data_dir=tmp_path / "data", database_url=url))
    database.migrate()
    yield database
    database.engine.dispose()


@pytest.fixture
def stranger(database):
    with TestClient(create_app(database), follow_redirects=False) as client:
        yield client


@pytest.fixture
def api(database, stranger):
    headers = {"Authorization": f"Bearer {accounts.create_api_token(database, None)}"}
    return TestClient(stranger.app, base_url="http://testserver/api/v1", headers=headers)


@pytest.fixture
def drain(database):
    return lambda: work_through(database)


@pytest.fixture
def stored_cohort(database):
    """What was read for the cohort at a URL."""

    def load(url):
        with database.transaction() as session:
            stored = session.get_one(models.Cohort, url[-16:])
            assert stored.status == "ready", stored.problems
            return Cohort.from_bytes(blobs.read(session, stored.data_id))

    return load


@pytest.fixture
def cohort(api, drain, study):
    url = upload(api, *study)
    drain()
    return url


@pytest.fixture
def member(database, api):
    """Invites a member, and gives their client."""

    def invited(name):
        assert api.post("/members", json={"name": name}).status_code == 201
        headers = {"Authorization": f"Bearer {accounts.create_api_token(database, name)}"}
        return TestClient(api.app, base_url=str(api.base_url), headers=headers)

    return invited


@pytest.fixture
def outbox():
    with mail_server() as received:
        yield received
