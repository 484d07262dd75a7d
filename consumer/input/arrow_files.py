"""Parquet, and Arrow's own formats: files, which pandas calls Feather, and streams."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow
import pyarrow.compute

from clustering.decoding.field_names import fold
from consumer.input.cells import as_header, no_header
from consumer.input.entries import Item, Rows
from consumer.input.records import Decoder
from consumer.input.unpacking import BLOCK, ROW_COST, Refused, check_growth

_ROWS_AT_ONCE = 1024
_HARMLESS_DICTIONARY = 50_000
_STRINGS = (pyarrow.string(), pyarrow.large_string(), pyarrow.binary(), pyarrow.string_view())


def read_arrow(
    file: IO[bytes], size: int, decoder: Decoder, extra: Iterable[str]
) -> Iterator[Item]:
    """Rows are numbered from 1. The columns that nobody reads are left empty."""
    try:
        is_parquet = file.read(4) == b"PAR1"
        schema, read = (_parquet if is_parquet else _feather)(file, size)
        layout = decoder.layout(schema.names).names
        if not layout["title"] + layout["text"]:
            raise Refused(None, no_header([as_header(schema.names, 1, decoder)], decoder))
        asked = [*extra, *(name for names in layout.values() for name in names)]
        roots = {fold(part) for name in asked for part in (name, name.partition(".")[0])}
        number, expanded, indexes = 1, 0, _counted_indexes(schema)
        for batch in read([name for name in schema.names if fold(name) in roots]):
            columns: dict[str, list[Any]] = dict.fromkeys(schema.names, [None] * len(batch))
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                check_growth(size, expanded := expanded + _size(column))
                columns[name] = _values(column)
            for name, index in indexes.items():
                if len(ids := index[number - 1 :][: len(batch)]) == len(batch):
                    columns.setdefault(name, list(ids))
            yield Rows(range(number, number + len(batch)), columns)
            number += len(batch)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise Refused(None, f"the file is damaged: {str(error).strip()}") from None


def _parquet(file: IO[bytes], size: int) -> tuple[Any, Any]:
    from pyarrow.parquet import ParquetFile

    plain = ParquetFile(file)
    about = plain.metadata
    groups = list(map(about.row_group, range(about.num_row_groups)))
    chunks = [group.column(n) for group in groups for n in range(about.num_columns)]
    stated = sum(chunk.total_uncompressed_size + 8 * chunk.num_values for chunk in chunks)
    check_growth(size, stated + ROW_COST * about.num_rows)
    # As dictionaries, strings that repeat take no room until their size has been checked.
    paths = list({chunk.path_in_schema for chunk in chunks if _is_repetitive(chunk)})
    parquet = ParquetFile(
        file, metadata=about, read_dictionary=paths, buffer_size=BLOCK, pre_buffer=False
    )
    return plain.schema_arrow, lambda names: parquet.iter_batches(
        _ROWS_AT_ONCE, columns=names, use_threads=False
    )


def _is_repetitive(chunk: Any) -> bool:
    """Whether it is text that is mostly in its dictionary, so may be far larger than it seems."""
    if chunk.physical_type != "BYTE_ARRAY" or "." in chunk.path_in_schema:
        return False
    dictionary = chunk.data_page_offset - (chunk.dictionary_page_offset or chunk.data_page_offset)
    is_small = chunk.total_uncompressed_size < _HARMLESS_DICTIONARY
    return bool(not is_small and 2 * dictionary > chunk.total_compressed_size)


def _feather(file: IO[bytes], size: int) -> tuple[Any, Any]:
    file.seek(0)
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    reader = (pyarrow.ipc.open_stream if is_stream else pyarrow.ipc.open_file)(file)

    def read(names: list[str]) -> Iterator[Any]:
        for batch in (
            reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        ):
            check_growth(size, batch.nbytes + ROW_COST * len(batch))
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                yield batch.select(names).slice(start, _ROWS_AT_ONCE)

    return reader.schema, read


def _size(column: Any) -> int:
    """The bytes that its values will take."""
    if not pyarrow.types.is_dictionary(column.type) or column.type.value_type not in _STRINGS:
        return int(column.nbytes)
    lengths = pyarrow.compute.binary_length(column.dictionary.cast(pyarrow.large_binary()))
    return lengths.take(column.indices).sum().as_py() or 0


def _values(column: Any) -> list[Any]:
    if pyarrow.types.is_dictionary(column.type) and column.type.value_type in _STRINGS:
        is_binary = column.type.value_type == pyarrow.binary()
        wide = pyarrow.large_binary() if is_binary else pyarrow.large_string()
        column = column.dictionary.cast(wide).take(column.indices)
    if pyarrow.types.is_timestamp(column.type):
        # Arrow keeps a time with a zone in UTC.
        column = column.cast(pyarrow.timestamp("us"), safe=False).cast(pyarrow.string())
    if pyarrow.types.is_nested(column.type) and "map<" in str(column.type):
        return list(
            column.to_pylist(maps_as_pydicts="lossy")
        )  # A repeated key keeps its last value.
    return list(column.to_pylist())


def _counted_indexes(schema: Any) -> dict[str, range]:
    """Of an index that only counts, pandas stores the name and the bounds but no column."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    counted = (index for index in indexes if isinstance(index, dict) and index["name"])
    return {str(i["name"]): range(i["start"], i["stop"], i["step"]) for i in counted}
