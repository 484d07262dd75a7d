"""Articles as a Kafka shop writes them: in Avro, Protobuf or JSON Schema, with a real registry."""

import json
from datetime import datetime

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, json_format, message_factory, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto

FORMATS = ("avro", "protobuf", "json-schema")
_TEXTS = ("id", "title", "text", "source", "url")


def avro_schema(name, **types):
    fields = [
        {"name": field, "type": kind} | ({"default": None} if "null" in kind else {})
        for field, kind in types.items()
    ]
    return json.dumps({"type": "record", "name": name, "fields": fields})


def avro_writer(url, topic, schema, part=MessageField.VALUE):
    serialise = AvroSerializer(SchemaRegistryClient({"url": url}), schema)
    return lambda record: serialise(record, SerializationContext(topic, part))


def writer(kind, url, topic):
    """A function from an article, with its time in ISO 8601, to a record's value."""
    client = SchemaRegistryClient({"url": url})
    context = SerializationContext(topic, MessageField.VALUE)
    if kind == "json-schema":
        schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Article"}
        serialise = JSONSerializer(json.dumps(schema), client)
        return lambda article: serialise(article, context)
    if kind == "protobuf":
        serialise = ProtobufSerializer(message := _protobuf_class(), client)
        return lambda article: serialise(json_format.ParseDict(article, message(), True), context)
    time = {"type": "long", "logicalType": "timestamp-micros"}
    types = {name: ["null", "string"] for name in _TEXTS} | {"published_at": time}
    write = avro_writer(url, topic, avro_schema("Article", **types))
    return lambda one: write(one | {"published_at": datetime.fromisoformat(one["published_at"])})


def _protobuf_class():
    """The second message of a file that imports another, so that a record has to say which."""
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    file = FileDescriptorProto(name="news.proto", package="news", syntax="proto3")
    file.dependency.append(timestamp_pb2.DESCRIPTOR.name)
    file.message_type.add(name="Desk").field.add(name="name", number=1, type="TYPE_STRING")
    fields = file.message_type.add(name="Article").field
    for number, name in enumerate(_TEXTS, 1):
        fields.add(name=name, number=number, type="TYPE_STRING", label="LABEL_OPTIONAL")
    time = {"type": "TYPE_MESSAGE", "type_name": ".google.protobuf.Timestamp"}
    fields.add(name="published_at", number=9, label="LABEL_OPTIONAL", **time)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("news.Article"))
