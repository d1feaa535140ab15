"""Where the numbers are computed."""

from elmscreen.problems import InputError, Problem


def resolve_device(device: str) -> str:
    if device not in ("auto", "cpu"):
        cause = (
            "This version has no GPU engine." if device == "gpu" else f"{device!r} is no device."
        )
        raise InputError(Problem(cause, "Set device to auto or cpu.", option="device"))
    return "cpu"
