"""Data frames in and out, for any library that Narwhals knows, and tables for a notebook."""

from collections.abc import Iterable
from html import escape
from typing import Any, Generic, TypeVar

from msgspec import Struct, json

Row = TypeVar("Row", bound=Struct)

_ROWS_SHOWN = 20
_WIDEST_CELL = 120


def frame_rows(given: Any) -> list[dict[str, Any]] | None:
    """The rows of a data frame, or None for anything else."""
    if not hasattr(type(given), "columns"):
        return None
    import narwhals

    # pandas keeps a column that was made the index apart from the others.
    index = getattr(getattr(given, "index", None), "names", ())
    if named := [name for name in index if name is not None and name not in given.columns]:
        given = given.reset_index(named)
    frame = narwhals.from_native(given, pass_through=True)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    return frame.rows(named=True) if isinstance(frame, narwhals.DataFrame) else None


class Listing(list[Row], Generic[Row]):
    """A list of one kind of struct, whose fields are the columns of a frame or a table."""

    def __init__(self, kind: type[Row], rows: Iterable[Row] = ()) -> None:
        super().__init__(rows)
        self._names = kind.__struct_fields__

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._columns(self))

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self._columns(self))

    def _columns(self, rows: list[Row]) -> dict[str, list[Any]]:
        return {name: [_cell(getattr(row, name)) for row in rows] for name in self._names}

    def _repr_html_(self) -> str:
        columns = self._columns(self[:_ROWS_SHOWN])
        rows = [_html_row("td", cells) for cells in zip(*columns.values(), strict=True)]
        # The classes keep MathJax from reading what lies between two dollar signs.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>{len(rows):,} of {len(self):,}</caption>"
            f"<thead>{_html_row('th', columns)}</thead><tbody>{''.join(rows)}</tbody></table>"
        )


def _cell(value: object) -> object:
    """A list of members is a list of their ids. A dict is JSON, as its keys vary by row."""
    if isinstance(value, dict):
        return json.encode(value).decode()
    if isinstance(value, list):
        return [getattr(item, "id", item) for item in value]
    return value


def _html_row(tag: str, cells: Iterable[object]) -> str:
    def shown(cell: object) -> str:
        parts = cell if isinstance(cell, list) else [] if cell is None else [cell]
        text = ", ".join(map(str, parts))
        return escape(text if len(text) <= _WIDEST_CELL else text[:_WIDEST_CELL] + "…")

    return f"<tr>{''.join(f'<{tag}>{shown(cell)}</{tag}>' for cell in cells)}</tr>"
