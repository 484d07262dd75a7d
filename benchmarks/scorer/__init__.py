"""What clustering/matching/scorer.json is fitted on, and how."""
