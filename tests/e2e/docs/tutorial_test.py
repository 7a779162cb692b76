"""Follows the tutorial from its second step with an installed Misfire, and compares what it prints."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ["MISFIRE_BIN"]).resolve()
TOOLKIT = Path(os.environ["CUDA_INCLUDE"]).parent
BLOCK = re.compile(r"^```(console|diff|cmake)\n(.*?)^```", re.M | re.S)


def without_times(text: str) -> str:
    return re.sub(r"\(\d+\.\d s\)|^misfire: \d+ of \d+ runs.*\n", "", text, flags=re.M)


class Tutorial(unittest.TestCase):
    def setUp(self) -> None:
        clone = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (clone / "examples").symlink_to(ROOT / "examples")
        self.folder = clone
        self.own_folder = clone / "tutorial"

    def shell(self, script: str) -> str:
        """Gives all output, in order."""
        environment = os.environ | {"PATH": f"{BIN}:{TOOLKIT}/bin:{os.environ['PATH']}"}
        command = ["sh", "-c", f"exec 2>&1 </dev/null\n{script}"]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, check=False)
        return done.stdout.decode()

    def type_in(self, block: str) -> None:
        lines = block.splitlines(keepends=True)
        printed = self.shell("".join(line[2:] for line in lines if line.startswith("$ ")))
        shown = "".join(line for line in lines if not line.startswith("$ "))
        self.assertEqual(without_times(printed), without_times(shown), block)
        self.folder = self.own_folder

    def test_every_step_prints_what_it_shows(self) -> None:
        blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text())
        self.assertGreater(len(blocks), 8)
        source = self.own_folder / "squares.cu"
        for kind, block in blocks:
            if kind == "console":
                self.type_in(block)
            elif kind == "cmake":
                (self.own_folder / "CMakeLists.txt").write_text(block)
            else:
                lines = block.splitlines(keepends=True)
                before = "".join(line[1:] for line in lines if not line.startswith("+"))
                source.write_text(source.read_text().replace(before, "".join(line[1:] for line in lines)))

        source.write_text((ROOT / "examples/squares/squares.cu").read_text())
        self.assertIn("1 tests failed out of 1", self.shell("cmake --build build && ctest --test-dir build"))


if __name__ == "__main__":
    unittest.main()
