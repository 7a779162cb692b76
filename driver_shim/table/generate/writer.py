"""Writes the lists of the Driver API's entry points and codes."""

import re

import behaviour
import lifetimes
from header import Function, Header, enum_types, handle_types
from kinds import Types


def public_type(spelling: str) -> str:
    """cuda.h hides the 32-bit ABI's types from applications, so the list spells them without their names."""
    spelling = spelling.replace("CUdeviceptr_v1", "unsigned int")
    return re.sub(r"CUDA_(MEMCPY\dD|ARRAY\w*_DESCRIPTOR)_v1", "void", spelling)


class Writer:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.functions = header.functions()
        self.renamed = header.renamed()
        self.types = Types(handle_types(header.code), enum_types(header.code))
        self.known_results = set(header.results())
        self.banner = f"// Generated from CUDA {header.version()} by driver_shim/table/generate/generate.py."

    def member(self, function: Function) -> str:
        return f"{function.symbol}_v1" if function.symbol in self.renamed else function.symbol

    def describe_parameters(self, function: Function) -> list[str]:
        return [
            f"P({p.name}, {public_type(p.type)}, {self.types.kind(p.type)}, {role})"
            for p, role in self.types.roles(function.parameters, behaviour.cleared_outputs(function.name))
        ]

    def errors_text(self, codes: list[str]) -> str:
        return f"({', '.join(f'E({code})' for code in codes if f'CUDA_ERROR_{code}' in self.known_results)})"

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
        lines = [
            self.banner,
            "// MISFIRE_FACTS(member, symbol, name, since, class, traits, (errors), (parameters),",
            "//               role, object, its parameter, stack effect, capture rule)",
        ]
        for function in self.functions:
            codes = behaviour.plausible_errors(function.name, documented.get(function.name, []))
            traits = behaviour.traits(function.name) + (["kPerThread"] if function.per_thread else [])
            lines.append(
                f'MISFIRE_FACTS({self.member(function)}, "{function.symbol}", "{function.name}", '
                f"{versions[function.symbol]}, {behaviour.call_class(function.name)}, "
                f"{' | '.join(traits) or 0}, "
                f"{self.errors_text(codes)}, ({', '.join(self.describe_parameters(function))}), "
                f"{', '.join(map(str, lifetimes.role(function.name)))}, "
                f"{behaviour.stack_effect(function.name)}, {behaviour.capture_rule(function.name)})"
            )
        return "\n".join(lines) + "\n"

    def unaccounted(self) -> set[str]:
        """The calls that seem to create or release an object, and of which lifetimes.py says nothing."""
        releasers = [f for f in self.functions if lifetimes.role(f.name)[0] == "releases"]
        outputs = {
            f"{f.parameters[0].type}*" for f in releasers if self.types.kind(f.parameters[0].type) == "handle"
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
