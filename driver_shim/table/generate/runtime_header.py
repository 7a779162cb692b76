"""Reads the functions of the Runtime API out of cuda_runtime_api.h, and derives those of CUDA 12."""

import re
from dataclasses import dataclass
from pathlib import Path

import runtime_api
from header import Parameter, enum_types, handle_types, parse_parameters, preprocess


@dataclass(frozen=True)
class RuntimeFunction:
    form: str  # the symbol without "cuda" and the per-thread suffix, such as "MemAdvise_v2"
    suffix: str  # "_ptsz", "_ptds" or nothing
    releases: tuple[int, ...]  # of the libraries that export it
    parameters: tuple[Parameter, ...]

    @property
    def name(self) -> str:
        return self.form.partition("_")[0]


class RuntimeHeader:
    def __init__(self, include: Path) -> None:
        self.path = include / "cuda_runtime_api.h"
        code = " ".join(preprocess(self.path, "-P").split())
        self.code = re.sub(r"__attribute__\(\(.*?\)\) ?", "", code)

    def declared(self) -> dict[str, tuple[Parameter, ...]]:
        found = re.findall(r"extern cudaError_t cuda(\w+) ?\(([^;{]*)\) ?;", self.code)
        return {
            name: parse_parameters(re.sub(r"\b(struct|enum) | ?= ?[^,]+", "", listed))
            for name, listed in found
        }

    def functions(self) -> list[RuntimeFunction]:
        declared = self.declared() | dict.fromkeys(runtime_api.OTHER_HEADERS.split(), ())
        forms = []
        for name, parameters in declared.items():
            is_new = re.fullmatch(runtime_api.NEW_IN_13, name) or name in runtime_api.CHANGED_SINCE_12
            forms.append((name, (13,) if is_new else (12, 13), parameters))
        forms += [(old, (12,), declared[new]) for old, new in runtime_api.ALIASES_IN_12.items()]
        forms += [(old, (12,), parse_parameters(text)) for old, text in runtime_api.ONLY_IN_12.items()]
        for old, changes in runtime_api.CHANGED_SINCE_12.items():
            texts = [changes.get(p.name, f"{p.type} {p.name}") for p in declared[old.partition("_")[0]]]
            forms.append((old, (12,), parse_parameters(", ".join(filter(None, texts)))))

        macros = preprocess(self.path, "-dM", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
        suffixes = dict(re.findall(r"^#define cuda(\w+) __CUDART_API_(PT\w\w)\(", macros, re.MULTILINE))
        functions = []
        for form, releases, parameters in forms:
            functions.append(RuntimeFunction(form, "", releases, parameters))
            if suffix := suffixes.get(form.partition("_")[0]):
                functions.append(RuntimeFunction(form, f"_{suffix.lower()}", releases, parameters))
        return sorted(functions, key=lambda f: (f.name, f.suffix, -f.releases[-1], f.form))

    def results(self) -> list[tuple[str, int]]:
        found = re.findall(r"\b(cudaSuccess|cudaError\w+) = (\d{1,3})\b", self.code)
        return [(name, int(number)) for name, number in found]

    def handle_types(self) -> set[str]:
        return handle_types(self.code) | set(re.findall(r"typedef unsigned long long (cuda\w+);", self.code))

    def enum_types(self) -> set[str]:
        return enum_types(self.code) | set(re.findall(r"enum (cuda\w+) ?\{", self.code))
