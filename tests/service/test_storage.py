"""Migrations and copies, with data in them."""

from types import SimpleNamespace

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient
from sqlalchemy import MetaData, insert, select, text

from elmscreen import InputError
from elmscreen_cli.main import main
from elmscreen_store.database import Database
from elmscreen_store.models import Base
from elmscreen_store.settings import Settings
from elmscreen_web.app import create_app
from elmscreen_web.services import accounts
from elmscreen_worker.work import work_once
from support.rest import start, work_through


def other_database(request, folder, kind):
    url = request.getfixturevalue("postgres").new_database() if kind == "postgresql" else None
    return Database(Settings(data_dir=folder, database_url=url))


def carries_on(database, api, runs, expected_files):
    """The same token opens the finished run, and the others finish."""
    client = TestClient(create_app(database), base_url=str(api.base_url), headers=api.headers)
    with client:
        work_through(database)
    for run in runs:
        assert {
            name: client.get(f"{run}/{name}").content for name in expected_files
        } == expected_files
    database.engine.dispose()
    return client


@pytest.fixture
def runs(api, database, drain, cohort):
    """One finished, and one half done."""
    finished = start(api, cohort)
    drain()
    halfway = start(api, cohort)
    for _ in range(10):
        work_once(database)
    return [finished, halfway]


def test_the_migrations_build_the_models_tables(database):
    database.migrate()
    with database.engine.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="later version"):
        database.migrate()


def test_the_first_schemas_data_survive_an_upgrade(
    request, tmp_path, api, database, runs, expected_files
):
    old = other_database(request, tmp_path / "old", database.engine.name)
    old.migrate("0001")
    (schema := MetaData()).reflect(old.engine)
    with database.engine.connect() as reader, old.engine.begin() as writer:
        for table in schema.sorted_tables:
            if (current := Base.metadata.tables.get(table.name)) is None:
                continue
            for row in reader.execute(select(current)).mappings():
                writer.execute(
                    insert(table).values({c.name: row.get(c.name, 0) for c in table.columns})
                )
        if old.engine.name == "postgresql":
            writer.execute(text("SELECT setval('units_id_seq', 1000)"))
        # That schema queued the next step together with a stage.
        waiting = {"kind": "advance", "run_id": runs[1][-16:], "key": "", "status": "pending"}
        zeros = dict.fromkeys(["position", "cost", "share_done", "attempt", "losses"], 0)
        writer.execute(insert(schema.tables["units"]).values(waiting | zeros))
    old.migrate()
    carries_on(old, api, runs, expected_files)


def test_copying_to_the_other_database(
    request, tmp_path, api, database, cohort, runs, expected_files, capsys
):
    kind = "postgresql" if database.engine.name == "sqlite" else "sqlite"
    target = other_database(request, tmp_path / "copy", kind)
    target.migrate()
    assert accounts.issue_setup_token(target)
    words = [
        "copy-database",
        *(str(side.settings.database_url or side.settings.data_dir) for side in (database, target)),
    ]
    assert (
        main(words),
        main(words),
        main(["copy-database", str(tmp_path / "typo"), words[2]]),
    ) == (0, 2, 2)
    assert "already holds data" in capsys.readouterr().err
    assert (
        carries_on(target, api, runs, expected_files)
        .post("/members", json={"name": "new"})
        .status_code
        == 201
    )


def test_a_deleted_cohort_leaves_no_trace_in_sqlites_files(api, database, drain, cohort):
    start(api, cohort)
    drain()
    assert api.delete(cohort).status_code == 204
    files = list(database.settings.data_dir.glob("*"))
    assert bool(files) == (database.engine.name == "sqlite")
    assert not any(b"sub-07" in path.read_bytes() for path in files)


def test_sqlite_is_refused_on_a_network_folder_and_can_be_copied_off_it(
    tmp_path, monkeypatch, capsys
):
    home = tmp_path / "home"
    assert main(["token", "create", "--data-dir", str(home / "data")]) == 0
    mounts = {"/": "ext4", str(home): "nfs4", str(home / "local"): "xfs"}
    partitions = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)
    (tmp_path / "link").symlink_to(home)
    assert main(["token", "create", "--data-dir", str(tmp_path / "link/data")]) == 2
    assert "network file system (nfs4)" in capsys.readouterr().err
    assert main(["copy-database", str(home / "data"), str(home / "local")]) == 0
    assert main(["token", "create", "--data-dir", str(home / "local")]) == 0
