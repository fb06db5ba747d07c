"""The errors that the command line reports in one message."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or parameter cannot be used. The message names the cause and the remedy."""


class RunError(RuntimeError):
    """A notebook or the rendering of the site failed."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice nearest to a misspelt word."""
    by_folded_case = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded_case, n=1, cutoff=0)
    return f"Did you mean {by_folded_case[nearest[0]]!r}?" if nearest else ""
