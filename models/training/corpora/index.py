"""The `index.tsv` that describes each corpus."""

import csv
from functools import cache
from pathlib import Path


@cache
def index_of(corpus: Path) -> dict[str, dict[str, str]]:
    """Rows by their first column."""
    with (corpus / "index.tsv").open(encoding="utf-8", newline="") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}
