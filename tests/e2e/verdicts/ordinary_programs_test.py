"""The command's verdict on helpers, scripts, Python and crashes, and when it is stopped."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from user import MISFIRE, build, marked_line, misfire

HABITS = Path(__file__).with_name("habits.cpp")
FILLS = Path(__file__).with_name("fills.py")


class Verdicts(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        build(HABITS, cls.folder / "habits", "-O2", "-fno-optimize-sibling-calls")

    def sweep(self, *words, **settings):
        return misfire(self.folder, "sweep", *words, **settings)

    def test_a_rule_and_a_trace_name_a_helpers_caller(self):
        line = marked_line(HABITS, "// unchecked")
        rule = f'cuMemsetD32:site="{line}"'
        misfire(self.folder, "run", "--inject", rule, "--trace", "t.jsonl", "--", "./habits", "prints")
        calls = map(json.loads, (self.folder / "t.jsonl").read_text().splitlines())
        checked, unchecked = (call for call in calls if call.get("call") == "cuMemsetD32")
        self.assertEqual((checked["code"], unchecked["injected"]), (0, True))
        self.assertIn(line, unchecked["stack"][1])

    def test_a_suppression_names_a_helpers_caller(self):
        for function, status in (("print_words", 0), ("write_to_pinned_memory", 1)):
            (self.folder / "known").write_text(f"swallowed-error function={function}\n")
            verdict = self.sweep("--suppress", "known", "--", "./habits", "prints")
            self.assertEqual(verdict.status, status, verdict.errors)

    def test_a_finding_in_python_names_its_line(self):
        verdict = self.sweep("--", sys.executable, "-S", FILLS)
        self.assertEqual(verdict.kinds, ["swallowed-error"], verdict.errors)
        self.assertIn(marked_line(FILLS, "# unchecked"), verdict.errors)

    def test_a_crash_is_seen_whatever_hides_it(self):
        build(HABITS, self.folder / "checked", "-fsanitize=address")
        (self.folder / "CTestTestfile.cmake").write_text("add_test(habits ./habits crashes)\n")
        for command in (
            ["./checked", "crashes"],
            ["sh", "-c", "./habits crashes || true"],
            [shutil.which("ctest")],
            [sys.executable, "-Sc", "import os; os.system('./habits crashes')"],
        ):
            with self.subTest(command[0]):
                verdict = self.sweep("--inject", "cuMemAllocHost", "--", *command)
                self.assertEqual(verdict.kinds, ["crash"], verdict.errors)
                self.assertIn(marked_line(HABITS, "// dies"), verdict.errors)

    def test_an_abort_can_be_allowed(self):
        self.assertEqual(self.sweep("--", "./habits", "aborts").kinds, ["crash"])
        self.assertEqual(self.sweep("--allow-abort", "--", "./habits", "aborts").status, 0)

    def test_a_plan_that_never_fires_is_no_pass(self):
        verdict = self.sweep("--inject", "cuMemAlloc:when=9", "--", "./habits", "prints")
        self.assertEqual((verdict.status, len(verdict.report["unjudged"])), (125, 1))

    def test_unused_input_and_missing_output_are_noted(self):
        verdict = self.sweep("--", "./habits", "quiet", input="text")
        self.assertEqual(verdict.status, 0)
        self.assertIn("--stdin", verdict.errors)
        self.assertIn("no output to compare", verdict.errors)

    def test_a_report_is_written_with_standard_error_closed(self):
        reader, writer = os.pipe()
        os.close(reader)
        for ending in ("2>&-", ""):
            line = f'exec "$0" sweep --report closed.json -- ./habits prints {ending}'
            result = subprocess.run(["sh", "-c", line, MISFIRE], cwd=self.folder, stderr=writer, check=False)
            report = self.folder / "closed.json"
            self.assertEqual((result.returncode, len(json.loads(report.read_text())["findings"])), (1, 1))
            report.unlink()
        os.close(writer)

    def test_no_process_outlives_a_terminated_run(self):
        command = [MISFIRE, "run", "--", "sh", "-c", "setsid ./habits lingers & wait"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as run:
            assert run.stdout
            lingerer = int(run.stdout.readline())
            run.terminate()
        self.assertFalse(Path(f"/proc/{lingerer}").exists())


if __name__ == "__main__":
    unittest.main()
