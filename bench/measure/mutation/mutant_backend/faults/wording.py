"""Patterns for the usual ways to word a cause, shared by the faults' `must_name`."""

GATE_ORDER = r"order|swap|permut|exchang|transposed|read as"
SEQUENCE_LENS = r"seq(uence)?[_ ]len|\blens\b|ragged|padd(ing|ed)"
STEPS = r"\b(t|steps?|time ?steps?|seq\w*( length)?|length)\b"

# A figure from 5e-5 to 2e-4.
ABOUT_1E_4 = (
    r"\b(1(\.\d+)?|2(\.0+)?)e-0*4\b|\b[5-9](\.\d+)?e-0*5\b"
    r"|\b[01]\.000(1|0[5-9])|\b0\.01 ?%|\b100 ?ppm"
)


def exceeds(subject: str, limit: int) -> str:
    """Says that `subject` is over `limit`: "hidden > 16", "17 or more hidden units" and so on."""
    over = r">|over|above|beyond|past|after|exceed\w*|(more|greater|larger|longer|wider) than"
    at_least = r">=|≥|at least|from"
    bound = (
        rf"(({over})\s*{limit}\b|({at_least})\s*{limit + 1}\b"
        rf"|\b{limit + 1}(\+| (\w+ )?(or|and) (more|up|above|higher|larger|greater)))"
    )
    return rf"({subject})[^,;]{{0,24}}{bound}|{bound}[^,;]{{0,12}}({subject})"


def after_step(count: int) -> str:
    """Says that the first `count` steps are right, counting steps from either 0 or 1."""
    return rf"{exceeds(STEPS, count)}|\b(step|t) ?(>=|≥|=)? ?({count}|{count + 1})\b|{count} steps"


IMPRECISE = r"as precise as|imprecis|precision|rounding error"


def never(*claims: str) -> str:
    """Matches a cause that makes none of these misleading claims."""
    return rf"^(?!.*({'|'.join(claims)}))"


def ignored(subject: str) -> str:
    """Says that `subject` has no effect at all."""
    return (
        rf"({subject})( ?= ?\S+)? ((is|are) )?(ignored|not applied|dropped|unused|has no effect)"
        rf"|ignor(es|ing) (the )?({subject})"
    )


def through_floats(bits: int) -> str:
    """Says that integers lose their low bits, as in a float whose significand has `bits`."""
    float_type = "float32|single" if bits == 24 else "float64|double"
    return (
        rf"(2\^|2\*\*){bits}\b|\b{2**bits}\b|\b({float_type})\b|(through|via|as|in) (a )?floats?\b"
        r"|(large|huge|big|wide) (\w+ )?(integer|value|number|int\d)"
    )


def beyond_vector(subject: str, width: int) -> str:
    """Says that `subject` is longer than one vector, or no whole number of them."""
    return rf"{exceeds(subject, width)}|({subject}).*(multiple of|divisible by|modulo|%) ?{width}\b"


FAR_FROM_ZERO = r"overflow|large|huge|\bbig|extreme|magnitude|\binf(init\w+)?\b|\bnan\b"
BATCHED = (
    exceeds("batch|first axis|images?|samples?", 1)
    + r"|batch\w*( size)? is not 1|several (images|samples)"
)
