"""lakehand alone: runs each module scale_NAME.py, and prints its measures beside their goals."""

import argparse
import importlib
import tempfile
from pathlib import Path

from goals import verdict
from measures import Measure, Setup

NAMES = sorted(file.stem.removeprefix("scale_") for file in Path(__file__).parent.glob("scale_*.py"))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lakehand", type=lambda path: Path(path).resolve(), required=True, help="the program")
    parser.add_argument("--only", type=lambda text: text.split(","), default=NAMES, help=f"of {','.join(NAMES)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes; the goals are for 1")
    parser.add_argument("--repeat", type=int, default=3, help="laps, where a time is measured")
    parser.add_argument("--dir", default="/var/tmp", help="a folder on a disk")
    options = parser.parse_args()
    if unknown := [name for name in options.only if name not in NAMES]:
        parser.error(f"unknown module '{unknown[0]}'; choose from: {', '.join(NAMES)}")
    return options


def row(measure: Measure) -> str:
    value = f"{measure.value:,.0f}" if measure.value >= 100 else f"{measure.value:.3g}"
    goal = "" if measure.most is None else verdict(f"{measure.most:.4g}", measure.value <= measure.most)
    return f"| {measure.name} | {value} {measure.unit} | {goal} |"


def main() -> None:
    options = parse_options()
    for name in options.only:
        print(f"\n| {name} | result | goal, at most |\n|---|--:|--:|", flush=True)
        with tempfile.TemporaryDirectory(dir=options.dir, prefix="scale-") as folder:
            setup = Setup(Path(folder).resolve(), options.lakehand, options.scale, options.repeat)
            for measure in importlib.import_module(f"scale_{name}").measure(setup):
                print(row(measure), flush=True)


if __name__ == "__main__":
    main()
