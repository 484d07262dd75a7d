"""The source of starwire.json, Grafana's dashboard. `make dashboard` writes it again."""

import json
from pathlib import Path
from typing import Any, NamedTuple

FILE = Path(__file__).with_name("starwire.json")

_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_COLUMNS = 24


class Panel(NamedTuple):
    title: str
    description: str
    unit: str
    queries: dict[str, str]
    """By legend."""
    type: str = "timeseries"


def series(metric: str, *filters: str) -> str:
    labels = ", ".join(['stream=~"$stream"', *filters])
    return f"starwire_{metric}{{{labels}}}"


def led(metric: str, combine: str = "sum") -> str:
    """A gauge as the leaders have it: any other instance's value is stale."""
    return f"{combine}({series(metric)} and {series('leader')} == 1)"


def rate(metric: str, *filters: str, by: str = "") -> str:
    grouping = f" by ({by}) " if by else ""
    return f"sum{grouping}(rate({series(metric, *filters)}[$__rate_interval]))"


def quantile(rank: float, metric: str, by: str = "le") -> str:
    return f"histogram_quantile({rank}, {rate(f'{metric}_bucket', by=by)})"


def percentiles(metric: str) -> dict[str, str]:
    return {f"p{rank}": quantile(rank / 100, metric) for rank in (50, 95, 99)}


def stat(title: str, description: str, unit: str, query: str) -> Panel:
    return Panel(title, description, unit, {title: query}, "stat")


ROWS = {
    "Now": [
        stat("Records", "Input records committed a second.", "cps", rate("records_total")),
        stat(
            "Latency, p99",
            "From a record's Kafka timestamp to its commit.",
            "s",
            quantile(0.99, "record_latency_seconds"),
        ),
        stat("Lag", "Input records not yet committed.", "short", led("lag_records")),
        stat("Open stories", "Clusters with a live article.", "short", led("open_clusters")),
        stat("Leaders", "One for each stream.", "none", f"sum({series('leader')})"),
        stat("Standbys", "Copies that follow a changelog.", "none", f"sum({series('standby')})"),
    ],
    "Latency": [
        Panel(
            "Record to commit",
            "From a record's Kafka timestamp. It is large while a backlog is being read.",
            "s",
            percentiles("record_latency_seconds"),
        ),
        *(
            Panel(
                f"Stages, p{rank}",
                "The time that a batch spends in each stage.",
                "s",
                {"{{stage}}": quantile(rank / 100, "stage_seconds", by="le, stage")},
            )
            for rank in (50, 99)
        ),
    ],
    "Input": [
        Panel(
            "Throughput",
            "Records a second, by what became of them.",
            "cps",
            {"{{outcome}}": rate("records_total", by="outcome")},
        ),
        Panel(
            "Lag",
            "Input records not yet committed.",
            "short",
            {"{{stream}}": led("lag_records", "max by (stream) ")},
        ),
        Panel(
            "Dead letters",
            "Each says why on the dead-letter topic. Unmatched retractions name an unknown id.",
            "cps",
            {
                "dead letters": rate("records_total", 'outcome="dead"'),
                "unmatched retractions": rate("unmatched_retractions_total"),
            },
        ),
    ],
    "Stories": [
        Panel(
            "Births, merges and closures",
            "Events a second, other than updates.",
            "cps",
            {"{{type}}": rate("events_total", 'type!="updated"', by="type")},
        ),
        Panel(
            "Graph",
            "Reprints share a vertex, and each centre has a star.",
            "short",
            {
                name.replace("_", " "): led(name)
                for name in (
                    "live_documents",
                    "vertices",
                    "edges",
                    "centres",
                    "open_clusters",
                    "open_storylines",
                )
            },
        ),
        Panel(
            "Edits held",
            "A waiting edit names an article that has not come.",
            "short",
            {
                "{{status}}": f"sum by (status) ({series('edits')} "
                f"and ignoring (status) {series('leader')} == 1)"
            },
        ),
        Panel(
            "Edits taken",
            "Edits, undoings and refusals a second. A refusal has a dead letter.",
            "cps",
            {"{{outcome}}": rate("edit_records_total", by="outcome")},
        ),
        Panel(
            "Re-clustered region",
            "Vertices that a batch had to look at again.",
            "short",
            percentiles("region_vertices"),
        ),
        Panel(
            "Window",
            "The effective window is the shorter while --max-documents evicts articles early.",
            "s",
            {
                "{{stream}}, effective": led("effective_window_seconds", "max by (stream) "),
                "{{stream}}, configured": led("window_seconds", "max by (stream) "),
            },
        ),
    ],
    "Instances": [
        Panel(
            "Leader and standby",
            "What each instance does for each stream.",
            "none",
            {"{{stream}} on {{instance}}": f"2 * {series('leader')} + {series('standby')}"},
            "state-timeline",
        ),
        Panel(
            "Copies behind Kafka",
            "Redis answers queries, and a standby must catch up before it can take over.",
            "short",
            {
                "Redis, batches": led("redis_lag_batches", "max"),
                "standby, records": f"max({series('changelog_lag_records')})",
            },
        ),
        Panel(
            "Recoveries",
            "Errors that the service got over by itself.",
            "cps",
            {
                name.replace("_", " "): rate(f"{name}_total")
                for name in ("recoveries", "redis_errors", "redis_rewrites")
            },
        ),
        Panel(
            "Memory",
            "Resident memory of each instance.",
            "bytes",
            {"{{instance}}": f"process_resident_memory_bytes and on (instance) {series('leader')}"},
        ),
    ],
}

_ROLES = {
    "0": {"text": "neither", "color": "transparent"},
    "1": {"text": "standby", "color": "blue"},
    "2": {"text": "leader", "color": "green"},
}


def _render(panel: Panel, position: dict[str, int]) -> dict[str, Any]:
    is_stat = panel.type == "stat"
    colour = {"mode": "fixed", "fixedColor": "text"} if is_stat else {"mode": "palette-classic"}
    defaults: dict[str, Any] = {"unit": panel.unit, "min": 0, "color": colour}
    if panel.type == "state-timeline":
        defaults["mappings"] = [{"type": "value", "options": _ROLES}]
    return {
        "type": panel.type,
        "title": panel.title,
        "description": panel.description,
        "gridPos": position,
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": defaults, "overrides": []},
        "targets": [
            # A range would let a stat go on showing the last value of a series that has gone.
            {"refId": chr(65 + n), "expr": query, "legendFormat": legend, "instant": is_stat}
            for n, (legend, query) in enumerate(panel.queries.items())
        ],
    }


def dashboard() -> str:
    panels: list[dict[str, Any]] = []
    top = 0
    for title, row in ROWS.items():
        heading = {"x": 0, "y": top, "w": _COLUMNS, "h": 1}
        panels.append(
            {"type": "row", "title": title, "collapsed": False, "gridPos": heading, "panels": []}
        )
        width, height = _COLUMNS // len(row), 4 if row[0].type == "stat" else 8
        for n, panel in enumerate(row):
            panels.append(_render(panel, {"x": n * width, "y": top + 1, "w": width, "h": height}))
        top += 1 + height
    variables = [
        {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"},
        {
            "name": "stream",
            "label": "Stream",
            "type": "query",
            "datasource": _SOURCE,
            "query": "label_values(starwire_leader, stream)",
            "refresh": 2,
            "multi": True,
            "includeAll": True,
            "allValue": ".+",
            "current": {"text": "All", "value": "$__all"},
        },
    ]
    board = {
        "uid": "starwire",
        "title": "Starwire",
        "schemaVersion": 41,
        "graphTooltip": 1,
        "refresh": "10s",
        "time": {"from": "now-30m", "to": "now"},
        "templating": {"list": variables},
        "panels": [{"id": id, **panel} for id, panel in enumerate(panels, 1)],
    }
    return json.dumps(board, indent=2) + "\n"


if __name__ == "__main__":
    FILE.write_text(dashboard())
