"""What the headers do not say: each entry point's class, how it fails and what it waits for.

Every pattern is matched against a whole base name. The conformance tests hold the lists of calls that
survive a fault, wait or clear their outputs to what a real driver answers.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

Value = TypeVar("Value")

RELEASES = r"cu(?!\w*FreeNode)\w*(Destroy|Free|Unload|Unregister|Release|Unmap|Unbind|CloseMemHandle)\w*"
MEMORY_OPERATIONS = r"cuStream((Wait|Write)Value\d+|BatchMemOp)"

# The first match wins. What is left changes the state of a context or of one of its objects.
CLASSES = (
    ("context", r"cuInit|cuCtx(Get|Set|Push|Pop)Current|cuCtx(Create|Destroy|Attach|Detach)"),
    ("context", r"cuDevicePrimaryCtx(Retain|Release|Reset)|cuGreenCtx(Create|Destroy)"),
    ("alloc", r"cuMem(Alloc\w*|HostAlloc|HostRegister|Create|AddressReserve|Map)|cu\w*Array\w*Create"),
    ("release", RELEASES),
    ("module", r"cu(Module|Library|Link)\w+|cuKernelGetFunction|cuFuncLoad"),
    ("create", r"cu\w*Create\w*|cu\w*Import\w+|cuIpcOpen\w+|cuGraph(Instantiate\w*|Clone|Add\w*Node)"),
    ("launch", r"cuLaunch\w*|cuGraphLaunch|cuStreamAddCallback"),
    ("copy", r"cuMem(cpy|set|Prefetch|BatchDecompress|Discard)\w*|cuStreamWriteValue\d+"),
    ("wait", r"cu(Ctx|Stream|Event)Synchronize"),
    ("query", r"cu\w*(Get|Query|Occupancy|Is[A-Z]|CanAccess|ElapsedTime|ComputeCapability|Find)\w*"),
    ("query", r"cuDeviceTotalMem|cuLogs(Current|Dump\w+)|cuTensorMapEncode\w+"),
)

# The first match wins. What is left fails with UNKNOWN. A library is loaded lazily, so what is wrong with its
# image shows only when something in it is looked up.
MOST_PLAUSIBLE = (
    ("NO_DEVICE", r"cuInit"),
    (
        "OUT_OF_MEMORY",
        r"cuCtxCreate|cuGreenCtxCreate|cuDevicePrimaryCtxRetain|cuLinkCreate|cuLibraryLoadData",
    ),
    ("FILE_NOT_FOUND", r"cuLibraryLoadFromFile"),
    ("NO_BINARY_FOR_GPU", r"cuModuleLoad\w*|cuLibraryGet(Kernel|Global|Managed|Module)"),
    ("INVALID_PTX", r"cuLinkAdd\w+"),
    ("INVALID_SOURCE", r"cuLinkComplete"),
    ("NOT_FOUND", r"cuModuleGet(Function|Global|TexRef|SurfRef)|cuLibraryGetUnifiedFunction"),
    ("LAUNCH_OUT_OF_RESOURCES", r"cuLaunch(?!HostFunc)\w*"),
)

# Codes that the headers leave out. Only instantiation refuses a kernel node with too many registers.
UNDOCUMENTED = (("LAUNCH_OUT_OF_RESOURCES", r"cuGraphInstantiate\w*"),)

# Listed for nearly every call, but only a caller's mistake brings them on; or not a failure at all.
IMPLAUSIBLE = {"NOT_INITIALIZED", "DEINITIALIZED", "INVALID_CONTEXT", "NOT_READY"}

TRAITS = {
    "kSurvivesFault": (
        r"cuInit|cuDriverGetVersion|cuGet\w+|cuDevice(?!PrimaryCtxRetain)\w+|cuPointerGetAttributes?"
        r"|cuCtx((Get|Set|Push|Pop)Current|Destroy|Attach|Detach|Get(Device|Flags|ApiVersion|Id)|SetFlags)"
        r"|cuLibrary(Load\w+|GetKernel(Count)?|EnumerateKernels|Unload)"
        r"|cuKernel(Get(Name|Library)|[GS]etAttribute|SetCacheConfig)"
        r"|cuLink(AddData|Complete|Destroy)|cuModuleGetLoadingMode"
        r"|cuPointerSetAttribute|cuMem[GS]et\w*MemPool|cuMemPool(?!ImportPointer)\w+|cuMem\w+ShareableHandle"
        r"|cuMem(AddressFree|Create|Release|Map|Unmap|[GS]etAccess|GetAllocation\w+|RetainAllocationHandle)"
        r"|cuGraph(Create|Destroy|Clone|DestroyNode|(Add|Remove)Dependencies|Get\w+|DebugDotPrint)"
        r"|cuGraphAdd(Empty|Host|ChildGraph|EventRecord|EventWait|MemAlloc|MemFree)?Node"
        r"|cuGraph\w*Node(Get\w+|FindInClone|SetEnabled|SetEvent|CopyAttributes)"
        r"|cuGraph(Exec)?(Host|ChildGraph)?NodeSetParams|cuGraphExec(GetFlags|Update|Destroy)"
        r"|cu\w*UserObject\w*|cuDev(SmResourceSplitByCount|ResourceGenerateDesc)|cuGreenCtxDestroy"
        r"|cuArrayGetMemoryRequirements|cuMemAddressReserve|cuThreadExchangeStreamCaptureMode"
    ),
    "kObservesWork": (
        r"cu(Ctx|Stream|Event)Synchronize|cu(Stream|Event)Query|cuMemFree|cuMemFreeHost|cuModuleUnload"
        r"|cuMemcpy(DtoH|AtoH|2D|2DUnaligned|3D|3DPeer)?|cuMemHostUnregister|cuArrayDestroy|cuModuleLoad\w*"
    ),
    "kQueuesWork": (
        r"cuLaunch\w*|cuGraphLaunch|cuMem(cpy|set|Prefetch|BatchDecompress)\w*|cuStreamAddCallback"
        rf"|{MEMORY_OPERATIONS}"
    ),
    "kEndsObject": RELEASES + r"|cuDevicePrimaryCtxReset",
    "kMayReturnExisting": r"cuStreamEndCapture",
    "kRecordsEvent": r"cuEventRecord\w*",
    "kProbesContext": r"cuCtxGet\w+",
    "kIsInfallible": r"cuGet\w+",
    "kDescribesError": r"cuGetError\w+",
    "kLooksUpSymbol": r"cuGetProcAddress",
    "kBeginsCapture": r"cuStreamBeginCapture\w*",
    "kEndsCapture": r"cuStreamEndCapture",
}

# What a call does to its thread's stack of contexts, if anything.
STACK_EFFECTS = (("push", r"cuCtxPushCurrent"), ("pop", r"cuCtxPopCurrent"), ("replace", r"cuCtxSetCurrent"))

# How a call stands to stream capture. The first match wins. What is left is `unsupported`. Some calls are
# unsafe only if their arguments are valid, so the fake's own functions for those apply the rule.
CAPTURE_RULES = (
    (
        "unsafe",
        r"cu(Array|Array3D|MipmappedArray|TexObject|SurfObject)(Create|Destroy)|cu(Library|Module)Unload"
        r"|cuCtx(Set(Limit|SharedMemConfig|CacheConfig)|DisablePeerAccess)|cuLaunch(Grid(Async)?)?"
        r"|cuMem(Alloc(Host|Pitch)?|Free(Host)?|Host(Alloc|Register|Unregister))|cuPointerSetAttribute"
        r"|cuMemPool\w+|cu(Device|Mem)SetMemPool",
    ),
    ("unsafe", r"cuGraphExecDestroy"),
    ("waits_for_stream", r"cuStream(Query|Synchronize|AttachMemAsync)"),
    ("memory_node", r"cuMem(Alloc|AllocFromPool|Free)Async"),
    ("declined", r"cuMemcpy\w*BatchAsync"),
    ("captured", r"cuMem(cpy|set)\w*(?<!Peer)Async|cuLaunch\w*|cuEventRecord\w*"),
    (
        "captured",
        r"cuStream(CopyAttributes|[GS]etAttribute|Get(Green)?Ctx|GetPriority|UpdateCaptureDependencies|WaitEvent)"
        rf"|{MEMORY_OPERATIONS}",
    ),
)

# How many of a call's outputs the driver sets to zero when it fails. It leaves all others alone.
CLEARED_OUTPUTS = (
    (1, r"cuMemAlloc\w*|cuMemHostAlloc|cuMemHostGetDevicePointer|cuModuleGetFunction"),
    (2, r"cuMemGetInfo|cuMemGetAddressRange|cuModuleGetGlobal"),
)

# Pointers to scalars that are arrays, perhaps empty ones, and so are never read as one output.
ARRAYS = re.compile(
    r"kernelParams|extra|data|attributes|\w*[oO]ptions|\w*[oO]ptions?Values?|capabilities|kernels|functions"
    r"|resources|nodes|rootNodes|dependencies|dependentNodes|from|to|dsts|srcs|dptrs|\w*[sS]izes|\w+Idxs"
    r"|pBorderColor|args|device_arr|p(RootNodes|Dependencies|DependentNodes)"
)


def first_match(table: Iterable[tuple[Value, str]], name: str, otherwise: Value) -> Value:
    return next((value for value, pattern in table if re.fullmatch(pattern, name)), otherwise)


def call_class(name: str) -> str:
    return first_match(CLASSES, name, "context")


def stack_effect(name: str) -> str:
    return first_match(STACK_EFFECTS, name, "none")


def capture_rule(name: str) -> str:
    return first_match(CAPTURE_RULES, name, "unsupported")


def plausible_errors(name: str, documented: list[str]) -> list[str]:
    """The codes that a correct call can meet, most plausible first."""
    fallback = "OUT_OF_MEMORY" if call_class(name) in ("alloc", "create") else "UNKNOWN"
    first = first_match(MOST_PLAUSIBLE, name, fallback)
    others = [code for code in documented if code not in IMPLAUSIBLE]
    return list(dict.fromkeys([first, *others, first_match(UNDOCUMENTED, name, "UNKNOWN"), "UNKNOWN"]))


def traits(name: str) -> list[str]:
    return [trait for trait, pattern in TRAITS.items() if re.fullmatch(pattern, name)]


def cleared_outputs(name: str) -> int:
    return first_match(CLEARED_OUTPUTS, name, 0)
