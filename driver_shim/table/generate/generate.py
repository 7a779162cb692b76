#!/usr/bin/env python3
"""Writes the entry-point lists from a CUDA Toolkit's headers, or checks the committed ones for drift."""

import argparse
import sys
from pathlib import Path

from header import Header
from runtime_header import RuntimeHeader
from runtime_writer import RuntimeWriter
from writer import Writer

TABLE = Path(__file__).resolve().parent.parent
SKIPPED = 77  # the exit status that tells CTest a test was skipped


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder that holds cuda.h")
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    arguments = parser.parse_args()

    header = Header(arguments.include)
    entries = TABLE / "include/misfire/detail/entries.inc"
    if arguments.check and f" CUDA {header.version()} " not in entries.read_text():
        print(f"skipped: the committed list is not from CUDA {header.version()}")
        return SKIPPED
    writer = Writer(header)
    if names := writer.unaccounted():
        print(
            f"lifetimes.py must say what these create or release: {' '.join(sorted(names))}", file=sys.stderr
        )
        return 1
    runtime = RuntimeWriter(RuntimeHeader(arguments.include), writer)
    files = {
        entries: writer.entries(),
        TABLE / "src/entry_facts.inc": writer.facts(),
        TABLE / "src/results.inc": writer.results(),
        TABLE / "include/misfire/detail/runtime_entries.inc": runtime.entries(),
        TABLE / "src/runtime_results.inc": runtime.results(),
    }
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if arguments.check:
            print(f"{path} is out of date: run {sys.argv[0]} {arguments.include}", file=sys.stderr)
        else:
            path.write_text(files[path])
    return 1 if arguments.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
