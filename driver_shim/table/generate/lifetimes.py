"""Which calls create an object that the program has to release, and which calls release it.

`unaccounted` makes sure that no such call of a new toolkit is left out by accident.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """The patterns are matched against whole base names."""

    name: str  # its enumerator in misfire/detail/entry_facts.h
    creators: str
    releasers: str
    parameter: int = 0  # the creators' parameter that stands for the object; for releasers it is the first


KINDS = (
    Kind(
        "device_memory",
        r"cuMemAlloc(Pitch|Managed|Async|FromPoolAsync)?|cuMemPoolImportPointer|cuExternalMemoryGetMappedBuffer",
        r"cuMemFree(Async)?",
    ),
    Kind("pinned_memory", r"cuMemAllocHost|cuMemHostAlloc", r"cuMemFreeHost"),
    Kind("registered_memory", r"cuMemHostRegister", r"cuMemHostUnregister"),
    Kind(
        "physical_memory",
        r"cuMem(Create|ImportFromShareableHandle|RetainAllocationHandle)|cuMulticastCreate",
        r"cuMemRelease",
    ),
    Kind("reserved_addresses", r"cuMemAddressReserve", r"cuMemAddressFree"),
    Kind("mapped_memory", r"cuMemMap", r"cuMemUnmap"),
    Kind("ipc_memory", r"cuIpcOpenMemHandle", r"cuIpcCloseMemHandle"),
    Kind("external_memory", r"cuImportExternalMemory", r"cuDestroyExternalMemory"),
    Kind("external_semaphore", r"cuImportExternalSemaphore", r"cuDestroyExternalSemaphore"),
    Kind("memory_pool", r"cuMemPool(Create|ImportFromShareableHandle)", r"cuMemPoolDestroy"),
    Kind("array", r"cuArray(3D)?Create", r"cuArrayDestroy"),
    Kind(
        "mipmapped_array",
        r"cuMipmappedArrayCreate|cuExternalMemoryGetMappedMipmappedArray",
        r"cuMipmappedArrayDestroy",
    ),
    Kind("texture_object", r"cuTexObjectCreate", r"cuTexObjectDestroy"),
    Kind("texture_reference", r"cuTexRefCreate", r"cuTexRefDestroy"),
    Kind("surface_object", r"cuSurfObjectCreate", r"cuSurfObjectDestroy"),
    Kind("stream", r"cuStreamCreate(WithPriority)?|cuGreenCtxStreamCreate", r"cuStreamDestroy"),
    Kind("event", r"cuEventCreate|cuIpcOpenEventHandle", r"cuEventDestroy"),
    Kind("module", r"cuModuleLoad\w*", r"cuModuleUnload"),
    Kind("library", r"cuLibraryLoad\w+", r"cuLibraryUnload"),
    Kind("linker", r"cuLinkCreate", r"cuLinkDestroy", 3),
    Kind("graph", r"cuGraph(Create|Clone)", r"cuGraphDestroy"),
    Kind("graph", r"cuStreamEndCapture", r"cuGraphDestroy", 1),
    Kind("executable_graph", r"cuGraphInstantiate\w*", r"cuGraphExecDestroy"),
    Kind("context", r"cuCtxCreate", r"cuCtxDestroy"),
    Kind("green_context", r"cuGreenCtxCreate", r"cuGreenCtxDestroy"),
    Kind("primary_context_hold", r"cuDevicePrimaryCtxRetain", r"cuDevicePrimaryCtxRelease", 1),
)

# These give out a handle that something else owns.
LENDERS = r"cu\w*(Get|Find)\w*|cuCtx(PopCurrent|FromGreenCtx)|cuLinkComplete"

# Their objects belong to a graph, count their references, are registrations, or come from outside cuda.h.
UNTRACKED = (
    r"cuGraph(Add\w*Node|DestroyNode|ConditionalHandleCreate|ReleaseUserObject)|cuUserObject\w+|cuCtxAttach"
    r"|cuGraphics\w+|cuMulticastUnbind|cuDeviceUnregisterAsyncNotification|cuLogsUnregisterCallback"
)


def role(name: str) -> tuple[str, str, int]:
    """What the call does, to which kind of object, and the parameter that stands for the object."""
    for kind in KINDS:
        if re.fullmatch(kind.creators, name):
            return "creates", kind.name, kind.parameter
        if re.fullmatch(kind.releasers, name):
            return "releases", kind.name, 0
    return "none", "none", 0


def unaccounted(name: str, call_class: str, gives_releasable_handle: bool) -> bool:
    """Whether the call looks as if it created or released something, and this file does not say."""
    if role(name)[0] != "none" or re.fullmatch(UNTRACKED, name):
        return False
    gives_object = gives_releasable_handle and not re.fullmatch(LENDERS, name)
    return gives_object or call_class in ("alloc", "create", "release")
