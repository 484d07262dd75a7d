"""Why a record cannot be used."""


class BadRecord(ValueError):
    """One input record cannot be used. The message is short and says why."""


def excerpt(value: object, limit: int = 60) -> str:
    """The start of an untrusted value, quoted for a message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")
