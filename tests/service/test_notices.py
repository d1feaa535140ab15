"""E-mail and the webhook, against servers on this machine."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from aiosmtpd.smtp import AuthResult
from sqlalchemy import update

from elmscreen_store import jobs
from elmscreen_store.database import Database
from elmscreen_store.models import RunStatus, User
from elmscreen_store.settings import Settings
from elmscreen_web.services.mail import send_mail
from elmscreen_web.services.notices import Notifier
from support.rest import start
from support.servers import mail_server


@pytest.fixture
def webhook():
    """It records each call, and answers with ``statuses`` in turn, and then with 204."""

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.calls.append(json.loads(body or "null"))
            self.send_response(server.statuses.pop(0) if server.statuses else 204)
            self.send_header("Location", "/moved")
            self.end_headers()

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.calls = []
        server.statuses = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def failed_run(api, database, cohort):
    api.post(f"{start(api, cohort)}/cancel")
    run = start(api, cohort)
    with database.transaction() as session:
        session.execute(update(User).values(email="member@example.org"))
        jobs.end_run(session, run[-16:], RunStatus.FAILED, "No reason.")
    return run


def notify_for_an_hour(database, **urls):
    """On settings of its own, so that the site's notifier does not race with it."""
    sender = Database(database.settings.model_copy(update=urls))
    seconds = 0
    notifier = Notifier(sender, lambda: seconds)
    while seconds < 3600:
        notifier.send_due()
        seconds += 30
    sender.engine.dispose()


def test_a_run_is_announced_once_and_a_redirect_is_no_delivery(
    database, failed_run, outbox, webhook
):
    webhook.statuses = [500, 301]
    hook_url = f"http://127.0.0.1:{webhook.server_port}/hook"
    notify_for_an_hour(database, smtp_url=outbox.url, webhook_url=hook_url)
    assert [(call["run_id"], call["status"]) for call in webhook.calls] == [
        (failed_run[-16:], "failed")
    ] * 3
    [mail] = outbox
    assert (mail["To"], failed_run in mail.get_content()) == ("member@example.org", True)
    assert "Study" not in f"{mail}{webhook.calls}"


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_refused_login_is_tried_only_a_few_times(database, failed_run):
    sessions = set()

    def refuse(server, session, *_):
        sessions.add(session)
        return AuthResult(success=False, handled=False)

    with mail_server(authenticator=refuse, auth_require_tls=False) as outbox:
        notify_for_an_hour(database, smtp_url=f"smtp://lab:wrong@127.0.0.1:{outbox.port}")
    assert 3 <= len(sessions) <= 6


@pytest.mark.parametrize("scheme", ["smtps", "smtp+starttls"])
def test_mail_goes_over_tls_and_only_to_a_trusted_server(scheme, tmp_path, monkeypatch):
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    logins = []

    def check(server, session, envelope, mechanism, credentials):
        logins.append((credentials, bool(server.transport.get_extra_info("cipher"))))
        return AuthResult(success=True)

    # aiosmtpd counts only STARTTLS as TLS.
    options = {"ssl_context" if scheme == "smtps" else "tls_context": context}
    with mail_server(authenticator=check, auth_require_tls=scheme != "smtps", **options) as outbox:
        settings = Settings(smtp_url=f"{scheme}://lab%40x:p%2Fw@127.0.0.1:{outbox.port}")
        assert not send_mail(settings, "member@example.org", "Untrusted", "")
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert send_mail(settings, "member@example.org", "Trusted", "")
    assert [mail["Subject"] for mail in outbox] == ["Trusted"]
    assert logins == [((b"lab@x", b"p/w"), True)]
