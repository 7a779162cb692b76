"""Builds CUDA programs as their authors would, under `misfire build`, and runs them on the fake."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["MISFIRE_BIN"]).resolve()
TOOLKIT = Path(os.environ["CUDA_INCLUDE"]).parent
PROJECT = Path(__file__).resolve().parent / "project"

MAKEFILE = """\
answer: main.o parts.o
\t$(NVCC) -gencode arch=compute_80,code=sm_80 $^ -o $@
%.o: %.cu
\t$(NVCC) -gencode arch=compute_80,code=sm_80 -O2 -dc $< -o $@
"""

# It compiles only for the architecture that its build names.
PARTICULAR = """
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 1200
#error needs sm_120
#endif
__global__ void idle() {}
int main() { idle<<<1, 1>>>(); }
"""


class Builds(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(PROJECT, self.folder, dirs_exist_ok=True)

    def shell(self, line: str, status: int = 0) -> str:
        """Gives all output."""
        environment = os.environ | {
            "PATH": f"{BIN}:{TOOLKIT}/bin:{os.environ['PATH']}",
            "TOOLKIT": str(TOOLKIT),
        }
        done = subprocess.run(
            ["sh", "-ec", line], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, f"{line}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def assert_runs(self, program: str) -> None:
        self.assertEqual(self.shell(f"misfire run -- {program}"), "42\n")
        # On a GPU it has to find NVIDIA's library by itself.
        self.assertRegex(self.shell(f"readelf -d {program}"), r"(?s)libcudart\.so\.13.*(RUNPATH|RPATH)")

    def test_make_with_each_linker(self) -> None:
        (self.folder / "Makefile").write_text(MAKEFILE)
        make = 'misfire build -- make NVCC="$TOOLKIT/bin/nvcc"'
        self.assertNotIn("misfire:", self.shell(make))
        self.assert_runs("./answer")
        self.assertIn("main (main.cu:13)", self.shell("misfire sweep -- ./answer unchecked", status=1))
        self.assertIn("clean it and build again", self.shell(make))

        self.shell(
            "misfire build -- nvcc -gencode arch=compute_80,code=sm_80 -dlink main.o parts.o -o linked.o"
        )
        (self.folder / "inputs").write_text(f'main.o parts.o linked.o "-L{TOOLKIT}/lib64" -lcudart_static')
        for link in (
            "g++ -fuse-ld=gold",
            "g++ -fuse-ld=bfd",
            "clang++",
            "clang++ --ld-path=/usr/bin/ld.gold",
        ):
            with self.subTest(link=link):
                self.shell(f"misfire build -- {link} @inputs -o relinked")
                self.assert_runs("./relinked")

        self.shell("g++ @inputs -o unchanged")
        told = self.shell("misfire run -- sh -c './unchanged || true'", status=125)
        self.assertRegex(told, "static cudart in unchanged.*misfire build")

    def test_cmake_that_was_configured_without_it(self) -> None:
        self.shell("cmake -S . -B build -G Ninja && misfire build -- cmake --build build")
        self.assert_runs("build/answer")

    def test_a_sweep_of_a_cuda_target_needs_no_misfire_build(self) -> None:
        self.shell(
            f"cmake -S . -B build -G Ninja -DWITH_SWEEPS=ON '-DCMAKE_PREFIX_PATH={BIN.parent}'"
            " && cmake --build build"
        )
        self.assertIn("0 tests failed out of 2", self.shell("ctest --test-dir build --output-on-failure"))

    def test_code_for_a_newer_gpu_is_still_built(self) -> None:
        self.shell("misfire build -- nvcc -arch=sm_120 -rdc=true main.cu parts.cu -o newer")
        self.assert_runs("./newer")
        (self.folder / "particular.cu").write_text(PARTICULAR)
        self.assertIn(
            "trying again without it", self.shell("misfire build -- nvcc -arch=sm_120 particular.cu")
        )
        self.assertIn("refused to run these kernels", self.shell("misfire run -- ./a.out", status=125))

    def test_gives_the_builds_own_ending(self) -> None:
        self.shell("misfire build -- sh -c 'exit 3'", status=3)
        self.shell("misfire build -- no-such-program", status=127)
        self.assertIn("after --", self.shell("misfire build", status=125))


if __name__ == "__main__":
    unittest.main()
