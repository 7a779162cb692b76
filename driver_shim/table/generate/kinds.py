"""Sorts the types of parameters into the kinds of `misfire::Parameter`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import behaviour
from header import Parameter

UNSIGNED = {"size_t", "cuuint32_t", "cuuint64_t", "CUlogIterator", "cudaLogIterator"}
INTEGER_HANDLES = {"CUtexObject", "CUsurfObject", "CUmemGenericAllocationHandle", "CUgraphConditionalHandle"}
CALLBACKS = {"CUhostFn", "CUstreamCallback", "CUasyncCallback", "CUlogsCallback", "CUoccupancyB2DSize"}
CALLBACKS |= {"cudaHostFn_t", "cudaStreamCallback_t", "cudaAsyncCallback", "cudaLogsCallback_t"}


@dataclass(frozen=True)
class Types:
    handles: set[str]
    enums: set[str]

    def including(self, handles: set[str], enums: set[str]) -> "Types":
        return Types(self.handles | handles, self.enums | enums)

    def kind(self, spelling: str) -> str:
        if spelling.startswith("CUdeviceptr") and not spelling.endswith("*"):
            return "address"
        if spelling == "const char*":
            return "text"
        if spelling.endswith("*") or spelling in CALLBACKS:
            return "pointer"
        if spelling in self.handles or spelling in INTEGER_HANDLES:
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

    def roles(self, parameters: Sequence[Parameter], to_clear: int) -> Iterator[tuple[Parameter, str]]:
        """Gives an output the type of the value that it points to."""
        for parameter in parameters:
            if self.is_output(parameter):
                value = Parameter(parameter.type.removesuffix("*"), parameter.name)
                yield value, "cleared_output" if to_clear > 0 else "output"
                to_clear -= 1
            else:
                yield parameter, "input"
