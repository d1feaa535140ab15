"""Sending e-mail through the server that the administrator has set."""

import logging
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from elmscreen_store.settings import Settings

TIMEOUT_SECONDS = 15

logger = logging.getLogger(__name__)


def send_mail(settings: Settings, to: str, subject: str, text: str) -> bool:
    message, url = EmailMessage(), urlsplit(settings.smtp_url or "")
    host, tls = url.hostname or "", ssl.create_default_context()
    try:
        message["From"], message["To"], message["Subject"] = settings.mail_from, to, subject
        message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain="elmscreen")
        message.set_content(text)
        server = (
            smtplib.SMTP_SSL(host, url.port or 465, timeout=TIMEOUT_SECONDS, context=tls)
            if url.scheme == "smtps"
            else smtplib.SMTP(
                host, url.port or (25 if url.scheme == "smtp" else 587), timeout=TIMEOUT_SECONDS
            )
        )
        with server:
            if url.scheme == "smtp+starttls":
                server.starttls(context=tls)
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            server.send_message(message)
    except (OSError, ValueError) as error:
        logger.warning("An e-mail could not be sent (%s).", type(error).__name__)
        return False
    return True
