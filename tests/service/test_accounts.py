import re

import pytest
from sqlalchemy import select, update

from elmscreen import InputError
from elmscreen_store.models import Token, User
from elmscreen_web.services import accounts
from support.rest import start, upload

OPEN = {
    "/healthz",
    "/readyz",
    "/api/v1/auth/setup",
    "/api/v1/auth/sign-in",
    "/api/v1/auth/sign-out",
}
CREDENTIALS = {"name": "Lab", "password": "a long password"}


def set_up(client, token, **changes):
    return client.post("/api/v1/auth/setup", json={**CREDENTIALS, "token": token, **changes})


def test_every_route_is_shut_to_strangers(stranger):
    paths = stranger.get("/openapi.json").json()["paths"]
    assert len(paths) > 15
    for path in paths.keys() - OPEN:
        for method in paths[path]:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                url = re.sub(r"{\w+}", "0" * 16, path)
                assert stranger.request(method, url, headers=headers).status_code == 401, (
                    method,
                    path,
                )
    for page in ("/", "/cohorts/new", "/runs/1", "/static/%2e%2e/templates/base.html"):
        assert stranger.get(page).status_code in (303, 404)
    assert [stranger.get(url).status_code for url in ("/healthz", "/readyz", "/sign-in")] == [
        200
    ] * 3


def test_the_setup_link_works_once(database, stranger):
    earlier, token = accounts.issue_setup_token(database), accounts.issue_setup_token(database)
    assert set_up(stranger, earlier).status_code == 403
    assert (
        stranger.get("/api/v1/runs", headers={"Authorization": f"Bearer {token}"}).status_code
        == 401
    )
    assert set_up(stranger, token, password="short").status_code == 422
    assert "HttpOnly" in set_up(stranger, token).headers["set-cookie"]
    assert stranger.get("/").status_code == 200
    assert set_up(stranger, token).status_code == stranger.get(f"/setup/{token}").status_code == 403
    assert accounts.issue_setup_token(database) is None


def test_a_token_made_before_the_setup_belongs_to_the_administrator(database, stranger, api):
    api.post("/cohorts/example")
    assert (
        stranger.post("/api/v1/auth/sign-in", json={"name": "admin", "password": ""}).status_code
        == 401
    )
    set_up(stranger, accounts.issue_setup_token(database))
    assert stranger.get("/api/v1/cohorts").json() == api.get("/cohorts").json() != []
    with pytest.raises(InputError, match="no user"):
        accounts.create_api_token(database, "nobody")
    token = accounts.create_api_token(database, "LAB")
    with database.transaction() as session:
        assert not any(token in digest for digest in session.scalars(select(Token.digest)))


def test_sessions(database, stranger):
    set_up(stranger, accounts.issue_setup_token(database))
    assert stranger.post("/api/v1/cohorts/example").status_code == 403
    assert (
        stranger.post("/api/v1/cohorts/example", headers={"X-Requested-With": "x"}).status_code
        == 201
    )

    cookies = dict(stranger.cookies)
    stranger.post("/api/v1/auth/sign-out")
    stranger.cookies = cookies
    assert stranger.get("/api/v1/cohorts").status_code == 401

    stranger.cookies.clear()
    assert (
        stranger.post("/api/v1/auth/sign-in", json=CREDENTIALS | {"password": "x"}).status_code
        == 401
    )
    assert stranger.post("/api/v1/auth/sign-in", json=CREDENTIALS).status_code == 204
    assert stranger.get("/api/v1/cohorts").status_code == 200
    with database.transaction() as session:
        session.execute(update(Token).values(expires_at=1))
    assert stranger.get("/api/v1/cohorts").status_code == 401


@pytest.mark.parametrize(
    "after", ["//other.example", "https://other.example", "/\\other", "javascript:1"]
)
def test_signing_in_never_leads_to_another_site(stranger, after):
    assert 'data-then="/"' in stranger.get("/sign-in", params={"next": after}).text


def test_one_users_data_are_not_anothers(database, api, drain, study):
    cohort = upload(api, *study)
    drain()
    run = start(api, cohort)
    drain()
    with database.transaction() as session:
        session.add(User(name="other", is_admin=False))
    api.headers["Authorization"] = f"Bearer {accounts.create_api_token(database, 'other')}"
    assert api.get("/cohorts").json() == api.get("/runs").json() == []
    for url in (
        cohort,
        f"{cohort}/review",
        f"{cohort}/files",
        run,
        f"{run}/events",
        f"{run}/features.csv",
    ):
        assert api.get(url).status_code == 404
    changes = [
        api.delete(cohort),
        api.patch(cohort, json={}),
        api.post(f"{run}/cancel"),
        api.post(f"{cohort}/files"),
    ]
    assert {response.status_code for response in changes} == {404}
