#!/usr/bin/env python3
"""Writes the entry-point list from a CUDA Toolkit's headers, or checks the committed one for drift."""

import argparse
import re
import sys
from pathlib import Path

import behaviour
import lifetimes
from header import Function, Header, Parameter

TABLE = Path(__file__).resolve().parent.parent
SKIPPED = 77  # the exit status that tells CTest a test was skipped

UNSIGNED = {"size_t", "cuuint32_t", "cuuint64_t", "CUlogIterator"}
INTEGER_HANDLES = {"CUtexObject", "CUsurfObject", "CUmemGenericAllocationHandle", "CUgraphConditionalHandle"}
CALLBACKS = {"CUhostFn", "CUstreamCallback", "CUasyncCallback", "CUlogsCallback", "CUoccupancyB2DSize"}


def public_type(spelling: str) -> str:
    """cuda.h hides the 32-bit ABI's types from applications, so the list spells them without their names."""
    spelling = spelling.replace("CUdeviceptr_v1", "unsigned int")
    return re.sub(r"CUDA_(MEMCPY\dD|ARRAY\w*_DESCRIPTOR)_v1", "void", spelling)


class Writer:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.functions = header.functions()
        self.renamed = header.renamed()
        self.handles = header.handle_types() | INTEGER_HANDLES
        self.enums = header.enum_types()
        self.banner = f"// Generated from CUDA {header.version()} by driver_shim/table/generate/generate.py."

    def member(self, function: Function) -> str:
        return f"{function.symbol}_v1" if function.symbol in self.renamed else function.symbol

    def kind(self, spelling: str) -> str:
        if spelling.startswith("CUdeviceptr") and not spelling.endswith("*"):
            return "address"
        if spelling == "const char*":
            return "text"
        if spelling.endswith("*") or spelling in CALLBACKS:
            return "pointer"
        if spelling in self.handles:
            return "handle"
        if spelling in ("int", "CUdevice") or spelling in self.enums:
            return "integer"
        if spelling.startswith("unsigned") or spelling in UNSIGNED:
            return "natural"
        return "real" if spelling == "float" else "record"

    def is_output(self, parameter: Parameter) -> bool:
        target = parameter.type.removesuffix("*")
        read_only = target.startswith("const ") and not target.endswith("*")
        if target == parameter.type or read_only or behaviour.ARRAYS.fullmatch(parameter.name):
            return False
        return self.kind(target) != "record"

    def describe_parameters(self, function: Function) -> list[str]:
        described = []
        to_clear = behaviour.cleared_outputs(function.name)
        for parameter in function.parameters:
            value, role = parameter.type, "input"
            if self.is_output(parameter):
                value, role = value.removesuffix("*"), "cleared_output" if to_clear > 0 else "output"
                to_clear -= 1
            described.append(f"P({parameter.name}, {public_type(value)}, {self.kind(value)}, {role})")
        return described

    def entries(self) -> str:
        members = {self.member(function) for function in self.functions}
        hidden = sorted(self.header.renamed("-DCUDA_API_PER_THREAD_DEFAULT_STREAM") & members)
        lines = [self.banner, "// MISFIRE_ENTRY(member, exported symbol, (parameters), (arguments))", ""]
        lines += ["// A program built for per-thread default streams has macros with these names."]
        for name in hidden:
            lines += [f'#pragma push_macro("{name}")', f"#undef {name}"]
        for function in self.functions:
            declared = ", ".join(f"{public_type(p.type)} {p.name}" for p in function.parameters)
            names = ", ".join(p.name for p in function.parameters)
            lines.append(
                f'MISFIRE_ENTRY({self.member(function)}, "{function.symbol}", ({declared}), ({names}))'
            )
        lines += [f'#pragma pop_macro("{name}")' for name in hidden]
        return "\n".join(lines) + "\n"

    def facts(self) -> str:
        versions = self.header.first_versions()
        documented = self.header.documented_errors()
        known = set(self.header.results())
        lines = [
            self.banner,
            "// MISFIRE_FACTS(member, symbol, name, since, class, traits, (errors), (parameters),",
            "//               role, object, its parameter, stack effect, capture rule)",
        ]
        for function in self.functions:
            codes = behaviour.plausible_errors(function.name, documented.get(function.name, []))
            errors = ", ".join(f"E({code})" for code in codes if f"CUDA_ERROR_{code}" in known)
            traits = behaviour.traits(function.name) + (["kPerThread"] if function.per_thread else [])
            lines.append(
                f'MISFIRE_FACTS({self.member(function)}, "{function.symbol}", "{function.name}", '
                f"{versions[function.symbol]}, {behaviour.call_class(function.name)}, "
                f"{' | '.join(traits) or 0}, "
                f"({errors}), ({', '.join(self.describe_parameters(function))}), "
                f"{', '.join(map(str, lifetimes.role(function.name)))}, "
                f"{behaviour.stack_effect(function.name)}, {behaviour.capture_rule(function.name)})"
            )
        return "\n".join(lines) + "\n"

    def unaccounted(self) -> set[str]:
        """The calls that seem to create or release an object, and of which lifetimes.py says nothing."""
        releasers = [f for f in self.functions if lifetimes.role(f.name)[0] == "releases"]
        outputs = {
            f"{f.parameters[0].type}*" for f in releasers if self.kind(f.parameters[0].type) == "handle"
        }
        return {
            f.name
            for f in self.functions
            if lifetimes.unaccounted(
                f.name, behaviour.call_class(f.name), any(p.type in outputs for p in f.parameters)
            )
        }

    def results(self) -> str:
        return "\n".join([self.banner, *(f"MISFIRE_RESULT({name})" for name in self.header.results())]) + "\n"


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
    files = {
        entries: writer.entries(),
        TABLE / "src/entry_facts.inc": writer.facts(),
        TABLE / "src/results.inc": writer.results(),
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
