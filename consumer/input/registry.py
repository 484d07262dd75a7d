"""Avro, Protobuf and JSON Schema, in the framing of Confluent's Schema Registry."""

import base64
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from clustering.decoding.bad_records import BadRecord
from consumer.input.records import RegistryDown, parse_json

_DEFAULTS = {"timeout": 5, "max.retries": 0}
"""The caller tries again, and shows meanwhile that it is alive."""
_NO_SUCH_SCHEMA = 40403
_SCHEMAS_KEPT = 256


class _Client(SchemaRegistryClient):
    """Its errors tell a bad record from a registry that cannot be asked, and hold no secret."""

    def get_schema(self, *arguments: Any, **options: Any) -> Any:
        with _asking():
            return super().get_schema(*arguments, **options)

    def get_version(self, *arguments: Any, **options: Any) -> Any:
        with _asking():
            return super().get_version(*arguments, **options)


class Registry:
    def __init__(self, urls: str, settings: Mapping[str, str]) -> None:
        """`settings` are those of confluent-kafka's client. Raises ValueError."""
        addresses = [urlsplit(url.strip()) for url in urls.split(",")]
        if not all(one.scheme in ("http", "https") and one.hostname for one in addresses):
            raise ValueError("--schema-registry takes an address such as https://HOST:PORT")
        config: dict[str, Any] = _DEFAULTS | {
            name: int(value) if value.isdecimal() and _is_count(name) else value
            for name, value in settings.items()
        }
        if addresses[0].username:
            config["basic.auth.user.info"] = unquote(addresses[0].netloc.rpartition("@")[0])
        bare = (one._replace(netloc=one.netloc.rpartition("@")[2]).geturl() for one in addresses)
        config["url"] = ",".join(bare)
        try:
            # It keeps a schema in the form that it was first asked for, so there are two.
            self._client, self._descriptors = _Client(config), _Client(config)
        except (ValueError, TypeError, OSError) as error:
            raise ValueError(f"a setting of the schema registry is wrong: {error}") from None
        self._avro = AvroDeserializer(self._client)
        self._protobuf = lru_cache(_SCHEMAS_KEPT)(self._protobuf_reader)

    def read(self, data: bytes) -> object:
        """A key's or a value's content. Raises BadRecord or RegistryDown."""
        id_ = int.from_bytes(data[1:5])
        kind = self._client.get_schema(id_).schema_type or "AVRO"
        try:
            if kind == "AVRO":
                return self._avro(data)
            if kind == "JSON":
                return parse_json(data)
            (framing := SchemaId(kind)).from_bytes(io.BytesIO(data))
            return self._protobuf(id_, tuple(framing.message_indexes or ()))(data)
        except (BadRecord, RegistryDown):
            raise
        except Exception as error:  # Each library has its own, and many are built in.
            cause = f"{type(error).__name__}: {error}".removesuffix(": ")
            raise BadRecord(f"the record does not fit its {kind} schema {id_} ({cause})") from None

    def _protobuf_reader(self, id_: int, indexes: tuple[int, ...]) -> Callable[[bytes], object]:
        """confluent-kafka needs a message's class, so that is made from the writer's schema."""
        pool = descriptor_pool.DescriptorPool()
        file = self._load(pool, f"{id_}.proto", self._descriptors.get_schema(id_, fmt="serialized"))
        names, messages = [file.package] * bool(file.package), file.message_type
        for index in indexes:
            names.append(messages[index].name)
            messages = messages[index].nested_type
        message = message_factory.GetMessageClass(pool.FindMessageTypeByName(".".join(names)))
        deserialise = ProtobufDeserializer(message)
        return lambda data: json_format.MessageToDict(
            deserialise(data), preserving_proto_field_name=True, descriptor_pool=pool
        )

    def _load(self, pool: Any, name: str, schema: Any) -> Any:
        """Add a file to the pool, after its imports. With no `schema`, it is one of Protobuf's."""
        if schema is None:
            serialised = descriptor_pool.Default().FindFileByName(name).serialized_pb
        elif " " in schema.schema_str:
            raise RegistryDown("it gives Protobuf schemas only as text, not as `format=serialized`")
        else:
            serialised = base64.b64decode(schema.schema_str)
        file = FileDescriptorProto.FromString(serialised)
        file.name = name
        references = {one.name: one for one in schema.references or ()} if schema else {}
        for imported in file.dependency:
            one = references.get(imported)
            found = one and self._descriptors.get_version(
                one.subject, one.version, True, "serialized"
            )
            self._load(pool, imported, found and found.schema)
        pool.Add(file)
        return file


def _is_count(setting: str) -> bool:
    return setting.endswith(("timeout", "retries", ".ms", ".sec", "capacity"))


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except SchemaRegistryError as error:
        if error.error_code == _NO_SUCH_SCHEMA:
            raise BadRecord("the schema registry has no schema of this record's id") from None
        raise RegistryDown(f"it answers with the status {error.http_status_code}") from None
    except Exception as error:  # Of HTTP, TLS or OAuth. Its text might hold a secret.
        raise RegistryDown(f"it cannot be reached ({type(error).__name__})") from None
