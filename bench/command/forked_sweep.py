"""Times a sweep of a script that imports NumPy, against fresh processes. This Python needs NumPy."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(misfire: str, *options: str) -> tuple[float, int]:
    """Gives the seconds and the runs of a sweep."""
    script = Path(__file__).with_name("numpy_job.py")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [
            misfire,
            "sweep",
            "--all",
            f"--report={report}",
            *options,
            "--",
            sys.executable,
            str(script),
        ]
        start = time.perf_counter()
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start, json.loads(report.read_bytes())["runs"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("misfire", help="the command")
    misfire = parser.parse_args().misfire
    fresh, runs = min(measure(misfire, "--no-fork", "--jobs=1") for _ in range(3))
    print(f"{runs} runs as fresh processes, one at a time: {fresh:.2f} s")
    for name, options in ("one job", ["--jobs=1"]), ("the default jobs", []):
        forked, _ = min(measure(misfire, *options) for _ in range(3))
        print(f"forked, with {name}: {forked:.2f} s, a ratio of {forked / fresh:.2f}")


if __name__ == "__main__":
    main()
