import json
import logging
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from elmscreen import InputError
from elmscreen_store.logs import start_logging
from elmscreen_store.models import Attempt, Token
from elmscreen_web.services import accounts

OPEN = {
    "/healthz",
    "/readyz",
    "/api/v1/auth/setup",
    "/api/v1/auth/sign-in",
    "/api/v1/auth/sign-out",
    "/api/v1/auth/reset",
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
    for page in (
        "/",
        "/cohorts/new",
        "/runs/1",
        "/queue",
        "/members",
        "/audit",
        "/static/%2e%2e/templates/base.html",
    ):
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


def sign_in(client, name, password):
    return client.post(
        "/api/v1/auth/sign-in", json={"name": name, "password": password}
    ).status_code


def follow(client, link, password):
    body = {"token": link.rpartition("/")[2].strip(), "name": "ignored", "password": password}
    return client.post("/api/v1/auth/setup", json=body).status_code


def test_an_invitation_a_reset_and_disabling(api, stranger):
    link = api.post("/members", json={"name": "Member"}).json()["link"]
    assert api.post("/members", json={"name": "MEMBER"}).status_code == 409
    assert [follow(stranger, link, "first password") for _ in range(2)] == [204, 403]
    stranger.headers["X-Requested-With"] = "x"
    me = stranger.get("/api/v1/me").json()
    url = f"/members/{me['id']}"
    token = stranger.post("/api/v1/tokens", json={"name": "t"}).json()["token"]
    bearer = {"Authorization": f"Bearer {token}"}
    assert (me["name"], me["is_admin"]) == ("member", False)
    refused = [
        stranger.post("/api/v1/members", json={"name": "x"}),
        stranger.patch(f"/api/v1{url}", json={"is_admin": True}),
        stranger.post("/api/v1/members/1/reset"),
        stranger.get("/members"),
    ]
    assert {answer.status_code for answer in refused} == {403}

    old_session = {"Cookie": "; ".join(map("=".join, stranger.cookies.items()))}
    assert follow(stranger, api.post(f"{url}/reset").json()["link"], "second password") == 204
    assert [
        stranger.get("/api/v1/me", headers=h).status_code for h in (old_session, bearer, {})
    ] == [401, 401, 200]
    assert [sign_in(stranger, "member", f"{n} password") for n in ("first", "second")] == [401, 204]

    api.patch(url, json={"disabled": True})
    assert (
        stranger.get("/api/v1/me").status_code,
        sign_in(stranger, "member", "second password"),
    ) == (401, 401)
    assert api.patch("/members/1", json={"is_admin": False}).status_code == 409


def test_changing_a_password_and_resetting_it_by_mail(database, api, stranger, outbox):
    set_up(stranger, accounts.issue_setup_token(database))
    change = {"password": CREDENTIALS["password"], "new_password": "another password"}
    assert api.post("/me/password", json=change | {"password": "wrong"}).status_code == 403
    assert api.post("/me/password", json=change).status_code == 204
    assert stranger.get("/api/v1/me").status_code == 401
    api.post("/me/email", json={"password": "another password", "email": "lab@example.org"})
    database.settings.smtp_url = outbox.url
    answers = [
        stranger.post("/api/v1/auth/reset", json={"name": n}, headers={"Host": "other.example"})
        for n in ("lab", "nobody")
    ]
    assert {(answer.status_code, answer.text) for answer in answers} == {(204, "")}
    [mail] = outbox
    assert "other.example" not in mail.get_content()
    assert (
        follow(stranger, mail.get_content(), "a third password")
        == sign_in(stranger, "lab", "a third password")
        == 204
    )


def test_a_token_can_be_revoked_by_its_owner_alone(api, member):
    bearer = {
        "Authorization": "Bearer " + api.post("/tokens", json={"name": "laptop"}).json()["token"]
    }
    url = f"/tokens/{api.get('/tokens').json()[-1]['id']}"
    assert (
        member("other").delete(url).status_code,
        api.get("/me", headers=bearer).status_code,
    ) == (404, 200)
    assert (api.delete(url).status_code, api.get("/me", headers=bearer).status_code) == (204, 401)


def test_guessing_is_limited_without_shutting_out_the_owner(database, stranger):
    set_up(stranger, accounts.issue_setup_token(database))
    with ThreadPoolExecutor(4) as pool:
        guesses = list(pool.map(lambda n: sign_in(stranger, "lab", str(n)), range(12)))
    assert (guesses.count(401) <= 5, set(guesses)) == (True, {401, 429})
    while sign_in(stranger, "lab", "guess") == 401:
        pass
    assert sign_in(stranger, **CREDENTIALS) == 429
    assert sign_in(TestClient(stranger.app, client=("192.0.2.1", 1)), **CREDENTIALS) == 204
    with database.transaction() as session:
        session.execute(update(Attempt).values(created_at=0))
    assert sign_in(stranger, **CREDENTIALS) == 204


def test_another_site_cannot_sign_anyone_in_or_frame_a_page(database, stranger):
    database.settings.public_url = "https://lab.example"
    assert "Secure" in set_up(stranger, accounts.issue_setup_token(database)).headers["set-cookie"]
    forged = stranger.post(
        "/api/v1/auth/sign-in", json=CREDENTIALS, headers={"Sec-Fetch-Site": "cross-site"}
    )
    assert forged.status_code == 403
    assert "frame-ancestors 'none'" in stranger.get("/sign-in").headers["content-security-policy"]


def test_a_logged_failure_does_not_quote_its_data(database, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    start_logging(database.settings)
    try:
        float("-".join(["sub", "07"]))
    except ValueError:
        logging.exception("A unit failed.")
    logging.captureWarnings(False)
    entry = json.loads(capsys.readouterr().err)
    assert ("ValueError" in entry["exc_info"], "sub-07" in str(entry)) == (True, False)


def test_a_link_that_went_to_a_former_address_stops_working(database, api, stranger, outbox):
    set_up(stranger, accounts.issue_setup_token(database))
    database.settings.smtp_url = outbox.url
    password = {"password": CREDENTIALS["password"]}
    api.post("/me/email", json=password | {"email": "former@example.org"})
    stranger.post("/api/v1/auth/reset", json={"name": "lab"})
    api.post("/me/email", json=password | {"email": "present@example.org"})
    assert follow(stranger, outbox[0].get_content(), "another password") == 403


def test_a_new_password_revokes_the_other_tokens_unless_they_are_kept(database, api, stranger):
    set_up(stranger, accounts.issue_setup_token(database))
    laptop = {"Authorization": f"Bearer {accounts.create_api_token(database, None)}"}
    change = dict.fromkeys(["password", "new_password"], CREDENTIALS["password"])
    api.post("/me/password", json=change | {"keep_tokens": True})
    assert api.get("/me", headers=laptop).status_code == 200
    api.post("/me/password", json=change)
    assert api.get("/me", headers=laptop).status_code == 401
    assert api.get("/me").status_code == 200


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_reset_lifts_a_lockout(database, api, stranger):
    set_up(stranger, accounts.issue_setup_token(database))
    assert [sign_in(stranger, "lab", "forgotten") for _ in range(6)][-1] == 429
    follow(stranger, api.post("/members/1/reset").json()["link"], "another password")
    assert sign_in(stranger, "lab", "another password") == 204


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_pages_get_no_message_that_is_meant_for_programmers(api):
    api.headers["X-Requested-With"] = "ELMscreen"
    refusals = {
        "The email is not valid. Check its spelling, and leave out special characters.": api.post(
            "/members", json={"name": "new", "email": "a b@example.org"}
        ),
        "The new password is not valid. It should have at least 10 characters.": api.post(
            "/me/password", json={"password": "", "new_password": "short"}
        ),
        "The name is missing.": api.post("/tokens", json={}),
    }
    assert [answer.json()["detail"] for answer in refusals.values()] == list(refusals)
    for page in ("/?page=x", "/nowhere"):
        assert "There is nothing at this address." in api.get(f"http://testserver{page}").text
