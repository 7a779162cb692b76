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
APP = '#!/bin/sh\necho >"$MISFIRE_DIR/out.png"\nexec squares\n'
ONE_SHARD = dict.fromkeys(["SHARD", "SHARDS", "SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT"], "1")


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

    def shell(self, line: str) -> str:
        """Gives all output. The program has a bug, so findings are no failure."""
        environment = os.environ | ONE_SHARD | {"PATH": f"{BIN}:{os.defpath}", "TMPDIR": str(self.folder)}
        done = subprocess.run(
            ["sh", "-c", line], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return done.stdout + done.stderr

    def test_commands_run(self) -> None:
        commands = [(page.name, line) for page in PAGES for line in COMMAND.findall(text_of(page))]
        self.assertGreater(len(commands), 15)
        for name, line in commands:
            with self.subTest(page=name, command=line):
                self.shell(re.sub(r" -- \S+", " -- ./app", line, count=1).replace("--driver real", ""))

    def test_rules_parse(self) -> None:
        rules = [rule for page in PAGES for rule in RULE.findall(text_of(page))]
        self.assertGreater(len(rules), 5)
        (self.folder / "all.plan").write_text("\n".join(rules))
        self.shell("misfire run --plan all.plan -- ./app")

    def test_the_readme_shows_what_the_sweep_prints(self) -> None:
        finding = self.shell("misfire sweep -- squares").split("\n\n")[0]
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
