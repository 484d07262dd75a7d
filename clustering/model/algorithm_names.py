"""The names that `--algorithm` takes. Importing this loads none of the algorithms."""

STAR_COVERS = ("icsd", "star", "dclustr")
STREAMING = (*STAR_COVERS, "strong-compact", "compact", "glc")
"""Those that follow additions and deletions, and so can run in the engine."""

WHOLE_FILE = ("csd", "cstar", "ocdc", "mclc", "okm", "hkm-okm", "three-way", "adclus")
"""Those that cluster a finished collection."""

NEEDS_K = ("okm", "hkm-okm", "adclus")


def check(algorithm: str, k: int | None) -> None:
    """Raise ValueError unless the algorithm exists and has `k` exactly if it needs it."""
    if algorithm not in STREAMING + WHOLE_FILE:
        raise ValueError(f"algorithm must be one of {', '.join(STREAMING + WHOLE_FILE)}")
    if algorithm in NEEDS_K and k is None:
        raise ValueError(f"{algorithm} needs k, the number of clusters")
    if algorithm not in NEEDS_K and k is not None:
        raise ValueError(
            f"{algorithm} finds the number of clusters itself; k is for {', '.join(NEEDS_K)}"
        )
