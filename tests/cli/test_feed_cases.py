"""Each folder of tests/fixtures/feeds is a feed that once gave wrong rows, or stopped for good."""

import json
import shutil

import pytest

from support import CHECKOUT

FEEDS = CHECKOUT / "tests/fixtures/feeds"


def ingest_steps(lakehand, case):
    """The exit codes, and all that went to stderr."""
    lakehand.configure((case / "lakehand.yaml").read_text())
    runs = []
    for step in sorted(case.glob("step*")):
        shutil.copytree(step, lakehand.folder / "raw", copy_function=shutil.copyfile, dirs_exist_ok=True)
        runs.append(lakehand("cdc", "ingest", "t", "--quiet", code=None))
    return {run.code for run in runs}, " ".join("".join(run.stderr for run in runs).split())


def as_multiset(rows, columns):
    return sorted(json.dumps([row.get(column) for column in columns]) for row in rows)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FEEDS.glob("*/expected.jsonl")))
def test_the_table_has_the_sources_rows(lakehand, name):
    codes, said = ingest_steps(lakehand, FEEDS / name)
    assert codes == {0}, said
    expected = [json.loads(line) for line in (FEEDS / name / "expected.jsonl").read_text().splitlines()]
    rows = map(json.loads, lakehand("cat", "./bronze", "--format", "jsonl").stdout.splitlines())
    assert as_multiset(rows, expected[0]) == as_multiset(expected, expected[0])


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FEEDS.glob("*/says.txt")))
def test_what_cannot_be_carried_is_named(lakehand, name):
    _, said = ingest_steps(lakehand, FEEDS / name)
    assert (FEEDS / name / "says.txt").read_text().strip() in said
