"""All that a command is given to read: files, standard input and feeds."""

from collections.abc import Iterable, Iterator, Sequence

from consumer.errors import BadRecord, CommandError
from consumer.input.dates import AmbiguousDate
from consumer.input.files import Entry, read_file
from consumer.input.records import Decoder


def read_sources(
    sources: Sequence[str], decoder: Decoder, extra: Iterable[str] = ()
) -> Iterator[Entry]:
    """Every file's entries, and those of one poll of the feeds."""
    for source in sources:
        if not is_feed(source):
            own = Decoder(decoder.fields, decoder.date_order)
            yield from _settle_dates(read_file(source, own, extra), own)
    if addresses := list(filter(is_feed, sources)):
        from consumer.input.feeds import Feeds

        yield from Feeds(addresses).poll()


def _settle_dates(entries: Iterator[Entry], decoder: Decoder) -> Iterator[Entry]:
    """Holds entries back from a date such as 01/02/2027 until a 13/02/2027 explains it."""
    held: list[Entry] = []
    for entry in entries:
        decoder.date_order = decoder.date_order or decoder.order_shown
        if not held and not isinstance(entry.record, AmbiguousDate):
            yield entry
            continue
        held.append(entry)
        if decoder.date_order:
            yield from (_again(entry, decoder) for entry in held)
            held = []
    if held:
        raise CommandError(f"{held[0].place}: {held[0].record}")


def _again(entry: Entry, decoder: Decoder) -> Entry:
    if not isinstance(entry.record, AmbiguousDate):
        return entry
    try:
        return entry._replace(record=decoder.from_object(entry.fields))
    except BadRecord as error:
        return entry._replace(record=error)


def is_feed(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))
