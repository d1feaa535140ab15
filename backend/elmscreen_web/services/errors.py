"""Refusals other than bad input, which is `elmscreen.problems.InputError`."""


class Refusal(Exception):
    status = 400


class NotSignedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class WrongState(Refusal):
    status = 409
