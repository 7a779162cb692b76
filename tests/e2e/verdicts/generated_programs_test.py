"""A default sweep of a generated program finds its planted mistake, at its line, and nothing else."""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from program_generator import MARK, generate
from user import build, marked_line, misfire


def is_right(seed):
    program = generate(seed)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "app.cpp"
        source.write_text(program.source)
        build(source, source.with_suffix(""), *program.options)
        verdict = misfire(folder, "sweep", "--", *program.command)
        if program.mistake is None:
            holds = verdict.status == 0 and verdict.report["runs"] > 0
        else:
            names_line = re.search(rf"\b{marked_line(source, MARK)}\b", verdict.errors)
            holds = verdict.status == 1 and verdict.kinds == [program.mistake] and names_line is not None
    if not holds:
        print(f"program {seed}, with {program.mistake}, gave status {verdict.status}:\n{verdict.errors}")
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=16)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        right = sum(pool.map(is_right, seeds))
    print(f"{right} of {len(seeds)} right:", dict(Counter(generate(s).mistake or "correct" for s in seeds)))
    return 0 if right == len(seeds) else 1


if __name__ == "__main__":
    sys.exit(main())
