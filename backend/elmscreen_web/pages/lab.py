"""Signing in, accounts, members, the queue and the audit log."""

import re
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from elmscreen import __version__
from elmscreen.reporting.rendering import render
from elmscreen_web.dependencies import Db, Me, PageNumber
from elmscreen_web.services import access, accounts, audit, members, overview, tokens
from elmscreen_web.services.paging import Window

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)


@router.get("/sign-in")
def sign_in(database: Db, after: Annotated[str, Query(alias="next")] = "/") -> str:
    after = after if re.fullmatch(r"(/[\w-]+)+(\?[\w=&%+.-]*)?", after) else "/"
    return render("sign_in.html", after=after, needs_setup=accounts.needs_setup(database))


@router.get("/setup/{token}")
def set_up(token: str, database: Db) -> str:
    name, is_first = accounts.name_of_link(database, token)
    return render("setup.html", token=token, name=name, is_first=is_first)


@router.get("/reset")
def reset(database: Db, sent: bool = False) -> str:
    return render("reset.html", sends_mail=bool(database.settings.smtp_url), sent=sent)


@router.get("/docs")
def reference() -> str:
    return render("docs.html")


@router.get("/account")
def account(database: Db, user: Me, saved: bool = False) -> str:
    return render(
        "account.html",
        user=user,
        saved=saved,
        tokens=tokens.listed(database, user),
        sends_mail=bool(database.settings.smtp_url),
    )


@router.get("/members")
def members_page(database: Db, user: Me) -> str:
    access.administrator(user)
    return render(
        "members.html",
        user=user,
        members=members.everyone(database),
        holdings=members.holdings(database),
    )


@router.get("/queue")
def queue(database: Db, user: Me) -> str:
    return render(
        "queue.html", user=user, queue=overview.queue(database, user), version=__version__
    )


@router.get("/audit")
def audit_page(database: Db, user: Me, page: PageNumber = 1) -> str:
    entries = audit.newest(database, user, Window(100, 100 * (page - 1)))
    return render("audit.html", user=user, entries=entries, page=page)
