"""Structured logs on standard error: readable on a terminal, JSON lines anywhere else."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from consumer.errors import printable

# At `info` these log every request, with its URL and so with any token in it.
_TALKATIVE = ("httpx", "httpx2", "httpcore", "httpcore2", "uvicorn.access")
_HUSH_SECONDS = 10


def configure_logging(level: str = "info", style: str = "auto") -> None:
    """Sends structlog and the standard `logging` through one renderer.

    `style` is `json`, `text` or `auto`. A message stays one line whatever its values hold.
    """
    on_terminal = sys.stderr.isatty()
    renderers: list[Processor]
    if style == "text" or (style == "auto" and on_terminal):
        plain = structlog.dev.plain_traceback
        console = structlog.dev.ConsoleRenderer(colors=on_terminal, exception_formatter=plain)
        renderers = [_defuse, console]
    else:
        renderers = [structlog.processors.JSONRenderer()]
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*common, formatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        formatter(
            foreign_pre_chain=[*common, structlog.stdlib.add_logger_name],
            processors=[formatter.remove_processors_meta, *renderers],
        )
    )
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("kafka").filters = [_Hush()]


class _Hush(logging.Filter):
    """With a broker down, each client repeats one error many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[object, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.ERROR or not record.args or not isinstance(record.args, tuple):
            return True
        facility = record.args[0]
        if record.created < self._quiet_until.get(facility, 0):
            return False
        self._quiet_until[facility] = record.created + _HUSH_SECONDS
        return True


def _defuse(_logger: WrappedLogger, _method: str, entry: EventDict) -> EventDict:
    for key, value in entry.items():
        if key == "exception":
            entry[key] = "\n".join(map(printable, str(value).split("\n")))
        elif isinstance(value, str):
            entry[key] = printable(value)
    return entry
