"""The command-line options that the scripts share."""

import argparse
from collections.abc import Iterable
from pathlib import Path

OPDIFF = Path(__file__).resolve().parents[3] / "build" / "opdiff"


def parser_for(description: str | None, *, runs_opdiff: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("models", type=Path, help="the folder that get_models.py filled")
    parser.add_argument("--only", action="append", metavar="NAME", help="may be repeated")
    if runs_opdiff:
        parser.add_argument("--opdiff", type=Path, default=OPDIFF)
    return parser


def chosen(names: Iterable[str], only: list[str] | None) -> list[str]:
    known = list(names)
    if unknown := set(only or []) - set(known):
        raise SystemExit(f"--only takes {', '.join(known)}; not {', '.join(sorted(unknown))}")
    return only or known
