"""Figures as text. Rounding never makes one look perfect, nil or significant when it is not."""

_MOST_DIGITS = 6


def _digits(value: float, fewest: int, landmarks: tuple[float, ...]) -> int:
    """The fewest decimals at which ``value`` is not rounded onto a landmark."""
    exact = round(value, _MOST_DIGITS)
    apart = (
        n for n in range(fewest, _MOST_DIGITS) if round(value, n) not in {*landmarks} - {exact}
    )
    return next(apart, _MOST_DIGITS)


def minus(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")


def percent(share: float, digits: int = 0) -> str:
    """0.995 is 99.5%, not 100%."""
    return minus(f"{100 * share:z.{_digits(100 * share, digits, (0, 100))}f}%")


def up_to_one(value: float) -> str:
    """Such as an AUC or an R^2."""
    return minus(f"{value:z.{_digits(value, 2, (1,))}f}")


def figure(value: float, metric: str, digits: int = 0) -> str:
    return up_to_one(value) if metric == "r2" else percent(value, digits)


def p_text(p: float) -> str:
    if p < 1e-4:
        return "< 0.0001"
    return f"{p:.{_digits(p, 3, (0.05,))}f}" if 0.0495 <= p <= 0.0505 and p != 0.05 else f"{p:.2g}"
