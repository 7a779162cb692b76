"""Tests of the nightly's own judgement, over small programs that print what GoogleTest does."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import questions
import sequences
from nightly import run_side_by_side
from processes import Finished, Runner
from speed import POOL, Speeds
from stages import Check, Stage
from suites import Suite
from verdicts import Case, StageResult, Verdict, has_passed, junit, summary

# Each test does what its name says.
TEST_PROGRAM = r"""#!/bin/sh
if [ "$1" = --gtest_list_tests ]; then echo "Suite."; printf '  %s\n' $TESTS; exit; fi
for name in $(echo "${1#*=}" | tr : ' '); do
  echo "[ RUN      ] $name"
  case $name in
    *.crashes) kill -KILL $$ ;;
    *.hangs) sleep 1000 ;;
    *.fails) echo "cuInit(0) gave 3, not 0"; echo "[  FAILED  ] $name (1 ms)" ;;
    *.fails_once) mkdir "$0.ran" && echo "[  FAILED  ] $name (1 ms)" || echo "[       OK ] $name (1 ms)" ;;
    *.skips) echo "[  SKIPPED ] $name (0 ms)" ;;
    *) echo "[       OK ] $name (1 ms)" ;;
  esac
done
exit "${STATUS:-0}"
"""


class Nightly(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.program = self.folder / "some_test"
        self.program.write_text(TEST_PROGRAM)
        self.program.chmod(0o755)
        self.runner = Runner(self.folder, "stage", 300)

    def suite(self, tests: str, status: int = 0) -> Suite:
        return Suite(
            self.program, settings={"TESTS": tests, "STATUS": str(status)}, on_failure=Verdict.DRIFTED
        )

    def verdicts(self, suite: Suite) -> dict[str, str]:
        return {case.name.removeprefix("Suite."): case.verdict.value for case in suite.run(self.runner)}

    def test_fails_without_a_gpu_and_still_writes_its_reports(self) -> None:
        command = [
            sys.executable,
            "-B",
            str(Path(__file__).with_name("nightly.py")),
            "--out",
            str(self.folder),
        ]
        finished = subprocess.run(
            command, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""}, capture_output=True
        )
        self.assertEqual(finished.returncode, 1)
        self.assertIn("GPU: none", (self.folder / "summary.txt").read_text())
        self.assertEqual(len(ElementTree.parse(self.folder / "junit.xml").findall(".//failure")), 1)

    def test_a_crash_is_no_drift_and_spares_later_tests(self) -> None:
        self.assertEqual(
            self.verdicts(self.suite("fails crashes passes skips")),
            {"fails": "drifted", "crashes": "failed", "passes": "passed", "skips": "skipped"},
        )

    def test_a_suite_that_runs_nothing_fails(self) -> None:
        self.assertEqual(self.verdicts(self.suite("skips")), {"skips": "skipped", "some_test": "failed"})
        self.assertEqual(self.verdicts(Suite(self.folder / "missing")), {"missing": "failed"})

    def test_a_bad_status_fails_a_suite_whose_tests_pass(self) -> None:
        self.assertEqual(sorted(self.verdicts(self.suite("passes", status=9)).values()), ["failed", "passed"])

    def test_the_time_limit_fails_what_is_running_and_what_is_left(self) -> None:
        cases = self.suite("").run_tests(Runner(self.folder, "brief", 0.2), ["Suite.hangs", "Suite.passes"])
        self.assertEqual([case.verdict for case in cases], [Verdict.FAILED] * 2)
        self.assertTrue(all("limit of 0.2 s" in case.detail for case in cases))

    def test_drift_is_confirmed_and_named_and_a_broken_stage_stops_no_other(self) -> None:
        suite = self.suite("fails fails_once")
        stages = [Stage("broken", lambda _: [][0]), Stage("answers", suite.run, suite.confirm_drift)]
        results = run_side_by_side(stages, self.folder, 300)
        self.assertTrue(results[0].has_failed)
        self.assertEqual([case.verdict for case in results[1].cases], [Verdict.DRIFTED, Verdict.PASSED])
        text = summary("a GPU", results, "", 1)
        self.assertIn("Drift from the fake:\n  answers: Suite.fails\n    cuInit(0) gave 3, not 0", text)
        self.assertIn("Suite.fails_once\n    passed only with the GPU to itself", text)

    def test_a_check_needs_both_its_output_and_its_status(self) -> None:
        checks = [Check("", ["echo", "yes"], *wanted) for wanted in [("yes", 0), ("no", 0), ("yes", 1)]]
        self.assertEqual([check.run(self.runner).verdict.is_failure for check in checks], [False, True, True])

    def test_the_fuzzer_names_its_seeds_and_each_difference(self) -> None:
        def judge(status: int | None, output: str) -> list[tuple[str, Verdict]]:
            return [(case.name, case.verdict) for case in sequences.judge(7, Finished(status, "", output, 1))]

        two = "difference: a\nCONFORMANCE(A, B) {\n}\n\ndifference: b\nCONFORMANCE(A, C) {\n}\n"
        self.assertEqual(judge(0, "9 calls"), [("seeds from 7", Verdict.PASSED)])
        self.assertEqual(judge(1, two), [(f"seeds from 7: {kind}", Verdict.DRIFTED) for kind in "ab"])
        for status in (1, 2, None):
            self.assertEqual(judge(status, "the driver did not start"), [("seeds from 7", Verdict.FAILED)])

    def test_a_question_that_was_never_reached_is_no_drift(self) -> None:
        library = questions.Library("NVIDIA's", [], Verdict.DRIFTED)
        stopped = Finished(None, "stopped at the limit", "", 1)
        verdicts = [library.judge("case", ["a", "b"], given, stopped).verdict for given in ([], ["a"], ["c"])]
        self.assertEqual(verdicts, [Verdict.FAILED, Verdict.FAILED, Verdict.DRIFTED])

    def test_skips_alone_are_no_pass(self) -> None:
        self.assertFalse(has_passed([StageResult("stage", [Case("case", Verdict.SKIPPED)])]))

    def test_junit_survives_control_characters(self) -> None:
        document = junit("a GPU", [StageResult("stage", [Case("case", Verdict.FAILED, "\x1b[31m<\x00")])])
        self.assertEqual(ElementTree.fromstring(document).findtext(".//failure"), "?[31m<?")

    def test_the_pool_is_held_to_the_fastest_allocator_and_a_miss_fails_no_run(self) -> None:
        speeds = Speeds()
        pool = {"ratio": 20, "at_least": 15, "ours_ns": 40, "baseline_ns": 800, "label": "the driver"}
        launch = {"name": "launch", "ratio": 1.01, "at_most": 1.03}
        speeds.add({"benchmarks": [{"name": f"{POOL}/iterations:21", **pool}, launch]})
        speeds.add_allocator("slower", 900)
        self.assertIn("Missed targets: none", speeds.table())
        speeds.add_allocator("faster", 400)
        self.assertEqual(speeds.rows[0].ratio, 10)
        self.assertTrue(speeds.table().endswith(f"Missed targets: {POOL}"))
        self.assertTrue(has_passed([StageResult("speed", speeds.cases())]))


if __name__ == "__main__":
    unittest.main()
