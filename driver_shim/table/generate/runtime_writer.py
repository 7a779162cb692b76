"""Writes the list of the Runtime API's entry points."""

import re
import subprocess

import behaviour
import runtime_api
from header import COMPILER, Function, Parameter
from runtime_header import RuntimeFunction, RuntimeHeader
from writer import Writer

# A forwarded call uses a form that every driver for CUDA 12 has, if there is one.
OLDEST_DRIVER = 12000
FOUR_BYTES = {"unsigned int", "cudaLogIterator", "CUlogIterator", "cuuint32_t", "float"}


class RuntimeWriter:
    def __init__(self, header: RuntimeHeader, driver: Writer) -> None:
        self.header = header
        self.driver = driver
        self.types = driver.types.including(header.handle_types(), header.enum_types())
        self.since = driver.header.first_versions()
        self.documented = driver.header.documented_errors()

    def size(self, spelling: str) -> int:
        kind = self.types.kind(spelling)
        return 0 if kind == "record" else 4 if kind == "integer" or spelling in FOUR_BYTES else 8

    def shape(self, spelling: str) -> str:
        """Equal for two types whose bytes mean the same to the runtime and to the driver."""
        base = re.sub(r"\bconst\b|[ *]+$|^ ", "", spelling.replace("*", " ")).strip()
        stars = "*" * spelling.count("*")
        kind = self.types.kind(base)
        if kind == "address":
            return f"void*{stars}"
        if kind == "record":
            return (runtime_api.SAME_LAYOUT | runtime_api.OTHER_NAMES).get(base, base) + stars
        return f"{'number' if kind in ('integer', 'natural') else kind}{self.size(base)}{stars}"

    def counterpart(self, function: RuntimeFunction) -> tuple[Function, bool]:
        """The driver's function, and whether it takes the same arguments."""
        name = runtime_api.counterpart(function.name)
        forms = [f for f in self.driver.functions if f.name == name and not f.per_thread]
        if not forms:
            raise ValueError(f"runtime_api.py must name the driver call behind cuda{function.name}")
        wanted = [self.shape(p.type) for p in function.parameters]
        alike = [f for f in forms if [self.shape(p.type) for p in f.parameters] == wanted]
        best = max(alike or forms, key=lambda f: (self.since[f.symbol] <= OLDEST_DRIVER, f.abi))
        return best, bool(alike)

    def describe_parameters(self, function: RuntimeFunction, counterpart: str) -> list[str]:
        # The allocation is the structure's first member.
        parameters = [
            Parameter("void**", p.name) if p.type == "cudaPitchedPtr*" else p for p in function.parameters
        ]
        return [
            f'P({p.name}, "{p.type}", {self.types.kind(p.type)}, {role}, {self.size(p.type)})'
            for p, role in self.types.roles(parameters, behaviour.cleared_outputs(counterpart))
        ]

    def line(self, function: RuntimeFunction) -> str:
        counterpart, is_alike = self.counterpart(function)
        codes = behaviour.plausible_errors(counterpart.name, self.documented.get(counterpart.name, []))
        first = behaviour.first_match(runtime_api.MOST_PLAUSIBLE, function.name, codes[0])
        symbol = function.form + function.suffix
        fields = [
            symbol + ("_of_12" if function.releases == (12,) else ""),
            f'"cuda{symbol}"',
            f'"cuda{function.name}"',
            *(str(int(release in function.releases)) for release in (12, 13)),
            f"({', '.join(f'{p.type} {p.name}' for p in function.parameters)})",
            f"({', '.join(p.name for p in function.parameters)})",
            self.driver.member(counterpart),
            str(is_alike).lower(),
            runtime_api.needs(function.name),
            self.driver.errors_text(list(dict.fromkeys([first, *codes]))),
            f"({', '.join(self.describe_parameters(function, counterpart.name))})",
        ]
        return f"MISFIRE_RUNTIME_ENTRY({', '.join(fields)})"

    def entries(self) -> str:
        self.check_layouts()
        lines = [
            self.driver.banner,
            "// MISFIRE_RUNTIME_ENTRY(member, symbol, name, in CUDA 12, in CUDA 13,"
            " (parameters), (arguments),",
            "//                       the driver's counterpart,"
            " whether that takes the same arguments, needs,",
            "//                       (errors), (descriptions of the parameters))",
            *map(self.line, self.header.functions()),
        ]
        return "\n".join(lines) + "\n"

    def check_layouts(self) -> None:
        pairs = runtime_api.SAME_LAYOUT.items()
        source = "#include <cuda.h>\n#include <cuda_runtime_api.h>\n" + "".join(
            f"static_assert(sizeof({ours}) == sizeof({theirs}));\n" for ours, theirs in pairs
        )
        command = [COMPILER, "-x", "c++", "-fsyntax-only", "-I", str(self.header.path.parent), "-"]
        subprocess.run(command, input=source, text=True, check=True)

    def results(self) -> str:
        lines = [f'MISFIRE_RUNTIME_RESULT({number}, "{name}")' for name, number in self.header.results()]
        return "\n".join([self.driver.banner, *lines]) + "\n"
