"""A mistake gives one line that names the cause."""

import socket

import pytest

from consumer.cli.commands.demo import SAMPLE
from consumer.cli.entry import COMMANDS


def assert_one_line(result, cause):
    assert result.status in (1, 2)
    assert result.out == ""
    (line,) = result.err.splitlines()
    assert line.startswith("starwire: ")
    assert cause in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("clutser", "No such command 'clutser'"),
        ("cluster", "Missing argument"),
        ("cluster missing.jsonl", "there is no file missing.jsonl"),
        ("demo missing.jsonl", "there is no file missing.jsonl"),
        ("produce .", "is a folder"),
        ("cluster FILE --bta 0.3", "--beta"),
        ("cluster FILE --beta 3", "beta must be above 0 and at most 1"),
        ("cluster FILE --window 7", "'7' is not a duration"),
        ("cluster FILE --profile sport", "'sport' is not one of"),
        ("cluster FILE --algorithm kmeans", "'kmeans' is unknown"),
        ("cluster FILE --algorithm okm", "okm needs k"),
        ("cluster FILE --algorithm okm --k 500", "500"),
        ("cluster FILE --algorithm csd --events log.jsonl", "has no events"),
        ("cluster FILE --events nowhere/log.jsonl", "nowhere/log.jsonl: No such file"),
        ("cluster FILE --field body=content", "not 'body'"),
        ("cluster FILE --profile semantic --model .", "tokenizer.json"),
        ("cluster FILE --model .", "without --profile semantic"),
        ("cluster FILE --language german", "not a language tag"),
        ("evaluate FILE", "has no field 'labels'"),
        ("evaluate FILE --sweep 0.1:0.4:0", "such as 0.2,0.3"),
        ("demo --algorithm okm", "needs a whole file"),
        ("demo --http nowhere", "not an address"),
        ("produce FILE --brokers 127.0.0.1:99999", "HOST:PORT"),
        ("produce FILE --input-topic a/b", "not a topic name"),
        ("produce FILE -X sasl.pasword=secret", 'property: "sasl.pasword"'),
        ("produce FILE --poll 0", "less than 1s"),
    ],
)
def test_a_wrong_option_or_file(starwire, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = starwire(*(SAMPLE if word == "FILE" else word for word in arguments.split()))
    assert_one_line(result, cause)


def test_a_wrong_variable_is_named(starwire, monkeypatch):
    monkeypatch.setenv("STARWIRE_BATCH_SIZE", "many")
    assert_one_line(starwire("cluster", SAMPLE), "set by STARWIRE_BATCH_SIZE")


def test_a_missing_topic(starwire, brokers, name):
    result = starwire("watch", "--brokers", brokers, "--output-topic", name)
    assert_one_line(result, f"there is no topic {name}")


def test_a_wrong_server(spawn, brokers, redis_url, name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        wrong = f"127.0.0.1:{deaf.getsockname()[1]}"
        run = ("run", "--http=127.0.0.1:0", "--log-level=error", f"--input-topic={name}")
        inspect = ("stream", "inspect", "--brokers", brokers)
        attempts = [
            (spawn("produce", SAMPLE, "--brokers", wrong), f"cannot reach Kafka at {wrong}"),
            (spawn("watch", "--brokers", wrong), f"cannot reach Kafka at {wrong}"),
            (spawn(*run, "--brokers", wrong, "--redis", redis_url), f"Kafka at {wrong}"),
            (spawn(*inspect, "--redis", f"redis://:hunter2@{wrong}"), "Redis"),
            (spawn(*run, "--brokers", brokers, "--redis", wrong), "redis://"),
        ]
        for process, cause in attempts:
            result = process.result()
            assert_one_line(result, cause)
            assert "hunter2" not in result.err


def test_help_lists_every_command_and_loads_no_engine(spawn):
    result = spawn("--help", program=("-X", "importtime", "-m", "consumer")).result()
    assert all(f"\n  {name} " in result.out for name in COMMANDS)
    assert "numba" not in result.err
