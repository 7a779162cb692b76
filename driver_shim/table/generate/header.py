"""Reads the facts about every entry point out of the CUDA Toolkit's headers."""

import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

COMPILER = os.environ.get("CXX", "c++")
SYMBOL = re.compile(r"(cu\w+?)(?:_v(\d))?(_pt(?:sz|ds))?")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str


@dataclass(frozen=True)
class Function:
    symbol: str
    name: str  # without the ABI version and the per-thread suffix
    abi: int
    per_thread: bool
    parameters: tuple[Parameter, ...]


def preprocess(path: Path, *flags: str) -> str:
    command = [COMPILER, "-x", "c++", "-E", *flags, str(path)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def handle_types(code: str) -> set[str]:
    return set(re.findall(r"typedef (?:const )?struct \w+ ?\* ?((?:CU|cuda)\w+);", code))


def enum_types(code: str) -> set[str]:
    names = set(re.findall(r"typedef enum \w* ?\{[^}]*\} ?((?:CU|cuda)\w+);", code))
    return names | {new for old, new in re.findall(r"typedef (CU\w+) (CU\w+);", code) if old in names}


def parse_parameter(text: str) -> Parameter:
    match = re.fullmatch(r"(.*?)(\w+)", text.strip())
    if match is None:
        raise ValueError(f"cannot read the parameter {text!r}")
    spelling = re.sub(r"\s*\*\s*", "*", " ".join(match[1].split()))
    return Parameter("unsigned int" if spelling == "unsigned" else spelling, match[2])


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    return () if text.strip() in ("", "void") else tuple(map(parse_parameter, text.split(",")))


class Header:
    """cuda.h, seen as the driver itself sees it: with old ABI versions and per-thread variants."""

    def __init__(self, include: Path) -> None:
        self.include = include
        self.text = (include / "cuda.h").read_text()
        self.code = " ".join(preprocess(include / "cuda.h", "-P", "-D__CUDA_API_VERSION_INTERNAL").split())

    def version(self) -> int:
        return int(re.findall(r"#define CUDA_VERSION (\d+)", self.text)[0])

    def functions(self) -> list[Function]:
        found = []
        for symbol, arguments in re.findall(r"CUresult (cu\w+) ?\(([^)]*)\) ?;", self.code):
            parts = SYMBOL.fullmatch(symbol)
            assert parts is not None
            parameters = parse_parameters(arguments)
            found.append(Function(symbol, parts[1], int(parts[2] or 1), bool(parts[3]), parameters))
        return sorted(found, key=lambda f: (f.name, f.per_thread, f.abi))

    def renamed(self, *flags: str) -> set[str]:
        """The function names that are macros for other functions."""
        macros = preprocess(self.include / "cuda.h", "-dM", *flags)
        return set(re.findall(r"^#define (cu[A-Z]\w+) ", macros, re.MULTILINE))

    def first_versions(self) -> dict[str, int]:
        """The CUDA release that introduced each symbol. cudaTypedefs.h has one typedef for each."""
        typedefs = (self.include / "cudaTypedefs.h").read_text()
        releases = defaultdict(set)
        for name, release, suffix in re.findall(r"\*PFN_(cu\w+?)_v(\d{4,5})(_pt\w\w)?\)", typedefs):
            releases[name, bool(suffix)].add(int(release))
        symbols = defaultdict(list)
        for function in self.functions():
            symbols[function.name, function.per_thread].append(function.symbol)
        return {
            symbol: release
            for key, group in symbols.items()
            for symbol, release in zip(group, sorted(releases[key]), strict=True)
        }

    def results(self) -> list[str]:
        """The names of the CUresult values."""
        return re.findall(r"\b(CUDA_SUCCESS|CUDA_ERROR_\w+) = \d+", self.code)

    def documented_errors(self) -> dict[str, list[str]]:
        """The codes that each function's comment lists under its return value, without their prefix."""
        errors: dict[str, list[str]] = {}
        for piece in self.text.split("/**"):
            declared = re.search(r"\*/\s*(?:__CUDA_DEPRECATED\s+)?CUresult\s+CUDAAPI\s+(cu[^\W_]+)", piece)
            returns = re.search(r"\\return(.*?)(?:\\[a-z]|\*/)", piece, re.DOTALL)
            if declared and returns:
                errors.setdefault(declared[1], []).extend(re.findall(r"CUDA_ERROR_(\w+)", returns[1]))
        return errors
