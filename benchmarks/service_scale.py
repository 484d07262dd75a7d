"""The service as it grows to a million live documents, or to the number given, and its restart."""

import resource
import sys
from itertools import islice

from benchmarks.service_rig import brokers, rig
from benchmarks.streams import news_stream

PER_DAY = 200_000
"""At this pace the default window holds them all, and only the cap makes any leave."""
CHUNK = 20_000


def main(largest: int = 1_000_000) -> None:
    sample, cap = largest // 25, f"--max-documents={largest}"
    turned = largest * 8 // 5  # Far enough for the engine to have reclaimed room several times.
    documents = news_stream(turned, seed=1, per_day=PER_DAY)
    steps = {
        f"{largest // 10:,}": largest // 10,
        f"{largest:,}": largest,
        f"{largest:,}, one leaving for each": turned,
    }
    print("| Live | Documents a second | Against the first | Service, GB | Redis, GB |")
    print("|---" * 5 + "|")
    with brokers() as address, rig(address) as stream:
        sent, rates = 0, []
        with stream.running(cap):
            for label, total in steps.items():
                for first in range(sent, total - sample, CHUNK):
                    stream.send(islice(documents, min(CHUNK, total - sample - first)))
                stream.settle()
                rates.append(stream.rate(islice(documents, sample)))
                sent = total
                print(
                    f"| {label} | {rates[-1]:,.0f} | {rates[-1] / rates[0]:.2f} "
                    f"| {stream.service_bytes() / 1e9:.2f} | {stream.redis_bytes() / 1e9:.2f} |"
                )
        print(f"\nThe service's peak was {peak_gigabytes():.2f} GB.")
        restart = stream.restart(cap)
        again = largest / max(rates)
        print(
            f"A restart took {restart:.1f} s; clustering again at the best rate above would take "
            f"{again / restart:.1f} times as long. With it, the peak was {peak_gigabytes():.2f} GB."
        )


def peak_gigabytes() -> float:
    """Of the child processes that have ended. The servers are still running."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
