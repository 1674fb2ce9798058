"""What lakehand must reach in each race, and whether a run did."""

from dataclasses import dataclass

from timing import Lap

Results = dict[str, dict[str, Lap]]  # by race, then contender


@dataclass(frozen=True)
class Goal:
    # By contender: the least ratio of its work to lakehand's whole process. `spark` stands for every Spark contender.
    times_faster: dict[str, float]
    peak_mb: float | None = None
    size_to_spark: float | None = None  # the greatest ratio of lakehand's new files to Spark's
    seconds: float | None = None  # the most that lakehand may take, in a race without a peer

    def against(self, contender: str) -> float | None:
        return self.times_faster.get("spark" if contender.startswith("spark") else contender)


GOALS = {
    "upsert-recent": Goal({"duckdb": 3, "delta-rs": 3, "spark": 200}, 200),
    "upsert-uniform": Goal({"duckdb": 6, "delta-rs": 5, "spark": 100}, 200),
    "upsert-uniform-s3": Goal({"delta-rs": 3}),
    "upsert-wide": Goal({"duckdb": 4, "delta-rs": 1}),
    "upsert-debezium": Goal({"duckdb": 2, "delta-rs": 1}),
    "first-load": Goal({"duckdb": 1.5}),
    "iceberg-recent": Goal({"duckdb": 2, "spark": 60}, 200),
    "iceberg-uniform": Goal({"duckdb": 3.5, "spark": 40}, 200),
    "iceberg-merge-on-read": Goal({"duckdb": 3, "spark": 50}, 200),
    "snapshot": Goal({"duckdb": 6, "spark": 80, "cp": 1 / 1.5}, 100),
    "inventory": Goal({"pyiceberg": 4, "spark": 100}, 150),
    "copy": Goal({"spark": 25, "cp": 1 / 2}, 150),
    "cat": Goal({"duckdb": 1}, 300),
    "compact": Goal({"spark": 8, "iceberg-go": 3, "duckdb": 2}, 300, size_to_spark=1.1),
    "compact-deletes": Goal({"spark": 10, "iceberg-go": 3}),
    "expire": Goal({"spark": 10, "iceberg-go": 2}),
    "capture-changes": Goal({"pg_recvlogical": 1 / 1.3, "debezium": 5}, 400),
    "capture-load": Goal({"psql": 1 / 2.5}, 400),
    "capture-kafka": Goal({"iceberg-sink": 2}, 400),
    "capture-watch": Goal({}, 400, seconds=10),
}


def verdict(goal: str, met: bool) -> str:
    return goal if met else f"{goal}, **missed**"


def _row(race: str, name: str, laps: dict[str, Lap]) -> list[str]:
    lap, goal, ratio, outcome = laps[name], GOALS.get(race, Goal({})), "", ""
    if name == "lakehand" and goal.peak_mb:
        outcome = verdict(f"{goal.peak_mb:.0f} MB", lap.peak_mb <= goal.peak_mb)
        if goal.seconds:
            outcome += "; " + verdict(f"{goal.seconds:g} s", lap.seconds <= goal.seconds)
    elif name != "lakehand" and "lakehand" in laps:
        times = lap.work_seconds / laps["lakehand"].seconds
        ratio = f"{times:.2f}" if times < 10 else f"{times:.0f}"
        if least := goal.against(name):
            outcome = verdict(f"{least:.3g}", times >= least)
    return [race, name, f"{lap.seconds:.2f} s", f"{lap.work_seconds:.2f} s", f"{lap.peak_mb:,.0f} MB", ratio, outcome]


def _size_row(race: str, name: str, written_mb: float, read_seconds: float, sparks: Lap | None) -> list[str]:
    ratio, outcome = "", ""
    if name != "spark" and sparks and sparks.written_mb:
        times = written_mb / sparks.written_mb
        ratio = f"{times:.2f}"
        if name == "lakehand" and (most := GOALS[race].size_to_spark):
            outcome = verdict(f"{most:.3g}", times <= most)
    return [race, name, f"{written_mb:,.1f} MB", ratio, outcome, f"{read_seconds:.2f} s"]


def _table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", "---", *["--:"] * (len(header) - 2)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def markdown(results: Results) -> str:
    times = [_row(race, name, laps) for race, laps in results.items() for name in laps]
    sizes = [
        _size_row(race, name, lap.written_mb, lap.read_seconds, laps.get("spark"))
        for race, laps in results.items()
        for name, lap in laps.items()
        if lap.written_mb
    ]
    header = ["race", "contender", "with start-up", "work alone", "peak memory", "times lakehand's", "goal"]
    text = _table(header, times)
    if sizes:
        text += "\n\n" + _table(["race", "contender", "new files", "times Spark's", "goal", "read by DuckDB"], sizes)
    return text
