"""What lakehand must reach in each race, and whether a run did."""

from dataclasses import dataclass

from timing import Lap

Results = dict[str, dict[str, Lap]]  # by race, then contender


@dataclass(frozen=True)
class Goal:
    # By contender: the least ratio of its work to lakehand's whole process. `spark` stands for every Spark contender.
    times_faster: dict[str, float]
    peak_mb: float | None = None

    def against(self, contender: str) -> float | None:
        return self.times_faster.get("spark" if contender.startswith("spark") else contender)


GOALS = {
    "upsert-recent": Goal({"duckdb": 1.5, "delta-rs": 3, "spark": 200}, 200),
    "upsert-uniform": Goal({"duckdb": 3, "delta-rs": 5, "spark": 100}, 200),
    "upsert-wide": Goal({"duckdb": 1, "delta-rs": 1}),
    "upsert-debezium": Goal({"duckdb": 1, "delta-rs": 1}),
    "snapshot": Goal({"duckdb": 6, "spark": 80, "cp": 1 / 1.5}, 100),
    "inventory": Goal({"pyiceberg": 4, "spark": 100}, 150),
    "copy": Goal({"spark": 25, "cp": 1 / 2}, 150),
    "cat": Goal({"duckdb": 1}, 300),
}


def _verdict(goal: str, met: bool) -> str:
    return goal if met else f"{goal}, **missed**"


def _row(race: str, name: str, laps: dict[str, Lap]) -> list[str]:
    lap, goal, ratio, verdict = laps[name], GOALS.get(race, Goal({})), "", ""
    if name == "lakehand" and goal.peak_mb:
        verdict = _verdict(f"{goal.peak_mb:.0f} MB", lap.peak_mb <= goal.peak_mb)
    elif name != "lakehand" and "lakehand" in laps:
        times = lap.work_seconds / laps["lakehand"].seconds
        ratio = f"{times:.2f}" if times < 10 else f"{times:.0f}"
        if least := goal.against(name):
            verdict = _verdict(f"{least:.3g}", times >= least)
    return [race, name, f"{lap.seconds:.2f} s", f"{lap.work_seconds:.2f} s", f"{lap.peak_mb:,.0f} MB", ratio, verdict]


def markdown(results: Results) -> str:
    rows = [
        ["race", "contender", "with start-up", "work alone", "peak memory", "times lakehand's", "goal"],
        ["---", "---", *["--:"] * 5],
        *(_row(race, name, laps) for race, laps in results.items() for name in laps),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
