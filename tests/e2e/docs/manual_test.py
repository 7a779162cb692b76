"""Runs the manual's commands and rules on the built command, and follows its links."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ["MISFIRE_BIN"]).resolve()
README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]

# At the start of a line of a shell script, a workflow or a finding.
COMMAND = re.compile(
    r"^ *(?:\$ |- run: |again +)?(?:\S*/)?(misfire (?:run|sweep|plan|merge|perfetto)\b.*)", re.M
)
RULE = re.compile(r"^ +((?:cu(?:da)?[A-Z]|[@*])\S*:\S+=\S+)$", re.M)
LINK = re.compile(r"\[[^]]+\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)")

# Stands for whichever program an example names.
APP = '#!/bin/sh\n[ "$2" != -o ] || echo >"$3"\nexec squares\n'
ONE_SHARD = dict.fromkeys(["SHARD", "SHARDS", "SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT"], "1")

# What a command of the manual gives for a program with one swallowed error: a pattern for the command, its
# status, and a pattern for its output. The first row that fits counts.
OUTCOMES = [
    (r"run .*error=launch_out_of_resources", 0, r"\A5050\n\Z"),
    (r"run .*(cudaMalloc|--plan bug.plan)", 1, r"\Asquares: out of memory\n\Z"),
    (r"run .*cuCtxSynchronize", 1, r"\Asquares: unknown error\n\Z"),
    (r"run ", 0, r"\A338350\n\Z"),
    (r"perfetto .* > night.json|plan .* > bug.plan", 0, r"\A\Z"),
    (r"sweep .*(--plan|--inject)", 0, r"1 run with faults: 0 survived, 1 reported"),
    (r"(sweep|merge) .*--suppress ", 0, r"no findings, 1 suppressed"),
    (r"sweep --shard ./2", None, r"[1-7] runs? with faults.*shard . of 2"),
    (r"sweep |merge ", 1, r'printed "5050" in place of "338350"(?s:.*)misfire: 1 finding\n'),
]


def text_of(page: Path) -> str:
    return page.read_text(encoding="utf-8").replace("\\\n", "")


def anchors_of(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


class Manual(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "app").write_text(APP)
        (self.folder / "app").chmod(0o755)

    def shell(self, line: str, status: int | None = 0) -> str:
        """Gives all output. With no status, findings may or may not be there."""
        environment = os.environ | ONE_SHARD | {"PATH": f"{BIN}:{os.defpath}", "TMPDIR": str(self.folder)}
        done = subprocess.run(
            ["sh", "-c", line], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        self.assertIn(done.returncode, (0, 1) if status is None else (status,), done.stderr)
        return done.stdout + done.stderr

    def test_commands_give_their_results(self) -> None:
        commands = [(page.name, line) for page in PAGES for line in COMMAND.findall(text_of(page))]
        self.assertGreater(len(commands), 15)
        for name, shown in commands:
            # The failure on a GPU that the manual records is injected here.
            line = shown.replace("--driver real", "--inject cudaMalloc:when=1")
            line = re.sub(r" -- \S+", " -- ./app", line, count=1)
            with self.subTest(page=name, command=line):
                status, output = next(row[1:] for row in OUTCOMES if re.match(f"misfire ({row[0]})", line))
                self.assertRegex(self.shell(line, status), output)
        for report in ("misfire.xml", "misfire.html", "misfire.sarif"):
            self.assertIn("swallowed-error", (self.folder / report).read_text())
        self.assertIn("cudaMalloc", (self.folder / "night.json").read_text())

    def test_rules_parse(self) -> None:
        rules = [rule for page in PAGES for rule in RULE.findall(text_of(page))]
        self.assertGreater(len(rules), 5)
        (self.folder / "all.plan").write_text("\n".join(rules))
        self.assertIn("338350", self.shell("misfire run --plan all.plan -- ./app"))

    def test_the_readme_shows_what_the_sweep_prints(self) -> None:
        finding = self.shell("misfire sweep -- squares", 1).split("\n\n")[0]
        shown = text_of(README).replace("./squares", "squares")
        self.assertEqual(len(finding.splitlines()), 3)
        self.assertIn(finding, shown)

    def test_every_option_is_described(self) -> None:
        manual = "".join(map(text_of, PAGES))
        for command in ("run", "sweep", "plan", "merge"):
            for option in re.findall(r"--[a-z-]+", self.shell(f"misfire {command} --help")):
                self.assertTrue(option in manual, option)

    def test_links_resolve(self) -> None:
        for page in PAGES:
            for path, anchor in LINK.findall(text_of(page)):
                with self.subTest(page=page.name, link=path):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self) -> None:
        listed = {ROOT / path for path, _ in LINK.findall(text_of(README))}
        self.assertEqual(set(PAGES) - listed, {README})


if __name__ == "__main__":
    unittest.main()
