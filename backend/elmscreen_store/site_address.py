"""Where the site was last started, for the commands that print links to it or check on it."""

from elmscreen_store.database import Database
from elmscreen_store.models import Site

_ROW = 1


def record(database: Database) -> None:
    settings = database.settings
    site = Site(id=_ROW, host=settings.host, port=settings.port, public_url=settings.public_url)
    with database.transaction() as session:
        session.merge(site)


def adopt(database: Database) -> None:
    """Fill in the settings that this command was not given."""
    with database.transaction() as session:
        site = session.get(Site, _ROW)
    if site is not None:
        for name in {"host", "port", "public_url"} - database.settings.model_fields_set:
            setattr(database.settings, name, getattr(site, name))
