"""Refusals that have an HTTP status of their own."""

from elmscreen.problems import InputError, Problem


class Refusal(InputError):
    status = 400

    def __init__(self, cause: str) -> None:
        super().__init__(Problem(cause))


class NotSignedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class WrongState(Refusal):
    status = 409


class TooOften(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503


class Internal(Refusal):
    status = 500
