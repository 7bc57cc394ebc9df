"""Patterns that the second hold-out's `must_name` share."""

from .wording import IMPRECISE, SEQUENCE_LENS, never

# The gap between two words of one condition.
NEAR = r"((?!\b(and|or|when)\b)[^,;]){0,28}"
PEEPHOLE = r"peephole|\bP(_?[iof])?\b"

_RECURRENT_FEATURES = {
    "activations": r"activation|tanh|sigmoid|relu",
    "clip": r"\bclip",
    "direction": r"direction|revers|backward",
    "input_forget": r"input_forget",
    "layout": r"layout",
    "linear_before_reset": r"linear_before_reset",
    "peepholes": PEEPHOLE,
    "precision": IMPRECISE,
    "sequence_lens": SEQUENCE_LENS,
}


def blames_only(*features: str) -> str:
    """Matches a cause that brings in no other feature of the recurrent operators."""
    return never(*(words for name, words in _RECURRENT_FEATURES.items() if name not in features))


def absent(subject: str) -> str:
    """Says that an optional input or attribute is not there."""
    return (
        rf"({subject}){NEAR}\b(absent|omitted|missing|unset|left out|default|null"
        r"|not (given|set|provided|present|supplied|specified))"
        rf"|\b(no|without|absent|omit\w*|missing|default) (an? |the |input )?({subject})"
    )
