"""The results of `starwire evaluate` as a table."""

from collections.abc import Callable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from consumer.errors import counted
from consumer.offline.scores import Report

_COLUMNS: dict[str, Callable[[Report], str]] = {
    "Beta": lambda report: f"{report.beta:g}",
    "BCubed\nF": lambda report: f"{report.bcubed_f:.3f}",
    "BCubed\nprecision": lambda report: f"{report.bcubed_precision:.3f}",
    "BCubed\nrecall": lambda report: f"{report.bcubed_recall:.3f}",
    "Pairwise\nF": lambda report: f"{report.pairwise_f:.3f}",
    "Jaccard": lambda report: f"{report.jaccard:.3f}",
    "Clusters": lambda report: f"{report.clusters:,}",
    "Overlap": lambda report: f"{report.overlap:.2f}",
    "Churn": lambda report: "-" if report.churn is None else f"{report.churn:.1%}",
}


def print_scores(reports: Sequence[Report]) -> None:
    best = max(reports, key=lambda report: report.bcubed_f)
    swept = len(reports) > 1
    columns = (Column(name, justify="right") for name in _COLUMNS)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for report in reports:
        cells = (cell(report) for cell in _COLUMNS.values())
        table.add_row(*cells, style="bold green" if swept and report is best else None)
    console = Console(highlight=False)
    console.print(table, "")
    console.print(
        f"{best.labelled:,} of {counted(best.documents, 'article')} scored; "
        f"the labels' own overlap is {best.true_overlap:.2f}."
    )
    console.print(
        f"As {counted(best.storylines, 'storyline')}: BCubed F {best.storyline_bcubed_f:.3f}, "
        f"precision {best.storyline_bcubed_precision:.3f}, "
        f"recall {best.storyline_bcubed_recall:.3f}."
    )
    if swept:
        console.print(f"BCubed F is best with --beta {best.beta:g}.")
