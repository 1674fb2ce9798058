"""Runs fuzz targets side by side, and prints the number of runs of each.

Usage: python3 scripts/fuzz.py PROGRAM SECONDS [TARGET...]. The default is every target. $JOBS run at once.
Each target keeps its corpus, its log and any input that failed in fuzz/TARGET beside the program.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# An input is a few kilobytes, so any allocation past the readers' own limits is a finding.
LIMITS = ["-max_len=16384", "-timeout=60", "-malloc_limit_mb=300", "-rss_limit_mb=2048"]


def fuzz(program: Path, seconds: int, target: str) -> bool:
    folder = program.parent / "fuzz" / target
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    command = [str(program), target, str(corpus), f"-max_total_time={seconds}", f"-artifact_prefix={folder}/", *LIMITS]
    with log.open("w") as output:
        ended = subprocess.run([*command, "-print_final_stats=1", "-print_funcs=0"], stderr=output, check=False)
    text = log.read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", text) or ["0"]
    edges = re.findall(r" cov: (\d+)", text) or ["0"]
    verdict = "ok" if ended.returncode == 0 else f"FAILED: see {log}"
    print(f"{target:<16}{int(runs[-1]):>12,} runs{int(edges[-1]):>8,} edges  {verdict}", flush=True)
    return ended.returncode == 0


def main() -> int:
    program, seconds = Path(sys.argv[1]), int(sys.argv[2])
    known = subprocess.check_output([program], text=True).split()
    targets = sys.argv[3:] or known
    if unknown := [target for target in targets if target not in known]:
        sys.exit(f"no such target: {', '.join(unknown)}. The targets are: {', '.join(known)}")
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)))) as pool:
        passed = list(pool.map(lambda target: fuzz(program, seconds, target), targets))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
