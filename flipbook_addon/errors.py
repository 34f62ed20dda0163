"""Failures that the user can act on. Their text names the cause and the remedy."""


class FlipbookError(Exception):
    exit_code = 1


class UsageError(FlipbookError):
    exit_code = 2
