"""What a stream is called in Kafka. Every name starts with the output topic's, for one ACL."""

from typing import NamedTuple

from state.head import STORYLINES_SUFFIX

_CHANGELOG, _DEAD_LETTERS, _EDITS = ".changelog", ".dead-letters", ".edits"


class Names(NamedTuple):
    input: str
    output: str

    @property
    def changelog(self) -> str:
        return f"{self.output}.{self.input}{_CHANGELOG}"

    @property
    def edits(self) -> str:
        return f"{self.output}.{self.input}{_EDITS}"

    @property
    def dead_letters(self) -> str:
        return self.output + _DEAD_LETTERS

    @property
    def storylines(self) -> str:
        return self.output + STORYLINES_SUFFIX

    @property
    def transactional_id(self) -> str:
        """The same on every instance, which is how a new leader fences the old one."""
        return f"{self.output}.{self.input}"

    @property
    def offsets_group(self) -> str:
        """For lag tools. The service itself goes by the offsets in the head."""
        return f"{self.output}.{self.input}"

    @property
    def can_be_a_stream(self) -> bool:
        """Not if the input is Kafka's own topic, or one that a service writes."""
        is_written = self.input in (self.output, self.storylines)
        is_written |= self.input.endswith((_CHANGELOG, _DEAD_LETTERS))
        is_written |= self.input.startswith(f"{self.output}.") and self.input.endswith(_EDITS)
        return not is_written and not self.input.startswith("__")

    def command(self, words: str) -> str:
        """A `starwire stream` command for this stream, to quote in a message."""
        return f"`starwire stream {words} --input-topic {self.input} --output-topic {self.output}`"


def election_group(output_topic: str) -> str:
    return f"{output_topic}.election"
