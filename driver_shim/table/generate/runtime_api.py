"""What the Runtime API's header does not say: the driver call behind each function, and its CUDA 12 forms.

A function has its counterpart's class, errors and lifetimes. Every pattern is matched against a whole name,
without "cuda".
"""

import re

from behaviour import first_match

# The first match wins, and may use its groups. What is left has the same name in both APIs.
COUNTERPARTS = (
    ("GetErrorName", r"GetLastError|PeekAtLastError|Profiler\w+|SetDoubleFor\w+"),
    ("DevicePrimaryCtxReset", r"DeviceReset|ThreadExit"),
    (r"Ctx\1", r"(?:Device|Thread)(Synchronize|[GS]et(Limit|CacheConfig|SharedMemConfig))"),
    ("CtxGetStreamPriorityRange", r"DeviceGetStreamPriorityRange"),
    (r"Ctx\1", r"Device((En|Dis)ablePeerAccess)"),
    ("FlushGPUDirectRDMAWrites", r"DeviceFlushGPUDirectRDMAWrites"),
    ("DeviceGetCount", r"GetDeviceCount"),
    ("DeviceGetAttribute", r"GetDeviceProperties|ChooseDevice"),
    ("CtxSetCurrent", r"SetDevice"),
    ("DevicePrimaryCtxSetFlags", r"InitDevice|SetDeviceFlags|SetValidDevices"),
    (r"CtxGet\1", r"Get(Device)"),
    ("CtxGetFlags", r"GetDeviceFlags"),
    ("DriverGetVersion", r"RuntimeGetVersion"),
    ("GetProcAddress", r"GetDriverEntryPoint\w*"),
    (r"\1", r"((Stream|Event)Create)WithFlags"),
    ("LaunchKernelEx", r"LaunchKernelExC"),
    ("KernelSetAttribute", r"KernelSetAttributeForDevice"),
    ("FuncGetAttribute", r"FuncGetAttributes"),
    ("LibraryGetKernel", r"GetKernel"),
    ("KernelGetFunction", r"GetFuncBySymbol"),
    ("LibraryGetGlobal", r"GetSymbol\w+"),
    ("MemAllocPitch", r"Malloc3D"),
    ("Array3DCreate", r"Malloc(3D)?Array"),
    ("MipmappedArrayCreate", r"MallocMipmappedArray"),
    (r"MemAlloc\1", r"Malloc(\w*)"),
    (r"\1Destroy", r"Free(\w*Array)"),
    (r"Mem\1", r"((Free|Host)\w*)"),
    ("MipmappedArrayGetLevel", r"GetMipmappedArrayLevel"),
    ("Array3DGetDescriptor", r"ArrayGetInfo|GetChannelDesc"),
    (r"MemcpyHtoD\1", r"MemcpyToSymbol(\w*)"),
    (r"MemcpyDtoH\1", r"MemcpyFromSymbol(\w*)"),
    (r"Memcpy2D\1", r"Memcpy\w*Array((Async)?)"),
    (r"MemsetD2D8\1", r"Memset[23]D(\w*)"),
    (r"MemsetD8\1", r"Memset(\w*)"),
    (r"\2Object\1", r"(Create|Destroy)(Tex|Surf)\w+Object"),
    (r"\1ObjectGet\2", r"Get(Tex|Surf)\w+Object(\w+)"),
    (r"\1", r"(Graph\w*Memcpy\w+?)(ToSymbol|FromSymbol|1D)"),
    ("GraphInstantiateWithFlags", r"GraphInstantiate"),
    ("GraphicsMapResources", r"\w*(GL|Egl|VDPAU)\w+"),
)

# Where the likeliest error is not the counterpart's. These two are where a program meets its machine.
MOST_PLAUSIBLE = (("NO_DEVICE", r"GetDeviceCount"), ("DEVICE_UNAVAILABLE", r"SetDevice|InitDevice"))

# What must exist before the call is served. The first match wins. What is left needs a current context.
NEEDS = (
    ("nothing", r"(Runtime|Driver)GetVersion|GetLastError|PeekAtLastError|\w*(GL|Egl|VDPAU)\w+"),
    ("driver", r"[GS]etDevice\w*|ChooseDevice|InitDevice|SetValidDevices|DeviceReset|ThreadExit"),
    ("driver", r"Device(Get\w*(Attribute|Capabilities|PCIBusId|MemPool)|SetMemPool|CanAccessPeer)"),
    ("driver", r"PointerGetAttributes|GetKernel|GetDriverEntryPoint\w*|Logs\w+"),
)

# Types with the same members in both APIs, so that a call which takes one can be passed on as it is.
SAME_LAYOUT = {
    "cudaArrayMemoryRequirements": "CUDA_ARRAY_MEMORY_REQUIREMENTS",
    "cudaArraySparseProperties": "CUDA_ARRAY_SPARSE_PROPERTIES",
    "cudaGraphEdgeData": "CUgraphEdgeData",
    "cudaGraphExecUpdateResultInfo": "CUgraphExecUpdateResultInfo",
    "cudaGraphInstantiateParams": "CUDA_GRAPH_INSTANTIATE_PARAMS",
    "cudaHostNodeParams": "CUDA_HOST_NODE_PARAMS",
    "cudaIpcEventHandle_t": "CUipcEventHandle",
    "cudaIpcMemHandle_t": "CUipcMemHandle",
    "cudaLaunchAttributeValue": "CUlaunchAttributeValue",
    "cudaMemAccessDesc": "CUmemAccessDesc",
    "cudaMemAllocNodeParams": "CUDA_MEM_ALLOC_NODE_PARAMS",
    "cudaMemLocation": "CUmemLocation",
    "cudaMemPoolProps": "CUmemPoolProps",
    "cudaMemPoolPtrExportData": "CUmemPoolPtrExportData",
    "cudaMemcpy3DBatchOp": "CUDA_MEMCPY3D_BATCH_OP",
    "cudaMemcpyAttributes": "CUmemcpyAttributes",
    "cudaUUID_t": "CUuuid",
}

OTHER_NAMES = dict.fromkeys(("CUstreamAttrValue", "CUkernelNodeAttrValue"), "CUlaunchAttributeValue")

# Exported by both libraries, and declared in other headers. No argument is read, so none is listed.
OTHER_HEADERS = """
    ProfilerStart ProfilerStop EGLStreamConsumerAcquireFrame EGLStreamConsumerConnect
    EGLStreamConsumerConnectWithFlags EGLStreamConsumerDisconnect EGLStreamConsumerReleaseFrame
    EGLStreamProducerConnect EGLStreamProducerDisconnect EGLStreamProducerPresentFrame
    EGLStreamProducerReturnFrame EventCreateFromEGLSync GLGetDevices GLMapBufferObject GLMapBufferObjectAsync
    GLRegisterBufferObject GLSetBufferObjectMapFlags GLSetGLDevice GLUnmapBufferObject
    GLUnmapBufferObjectAsync
    GLUnregisterBufferObject GraphicsEGLRegisterImage GraphicsGLRegisterBuffer GraphicsGLRegisterImage
    GraphicsResourceGetMappedEglFrame GraphicsVDPAURegisterOutputSurface GraphicsVDPAURegisterVideoSurface
    VDPAUGetDevice VDPAUSetVDPAUDevice
"""

NEW_IN_13 = (
    r"DeviceGet\w+AtomicCapabilities|Mem(Prefetch|Discard\w*)BatchAsync|Mem[GS]et\w*MemPool|Logs\w+"
    r"|GetDeviceProperties"
)

# Symbols that only CUDA 12 has, and the function whose parameters each takes in CUDA 13.
ALIASES_IN_12 = {
    "ThreadExit": "DeviceReset",
    **{f"Thread{rest}": f"Device{rest}" for rest in ("Synchronize", "GetLimit", "SetLimit")},
    **{f"Thread{rest}": f"Device{rest}" for rest in ("GetCacheConfig", "SetCacheConfig")},
    "StreamGetCaptureInfo_v3": "StreamGetCaptureInfo",
    **{
        f"{name}_v2": name
        for name in re.findall(
            r"\w+",
            """EventElapsedTime GetDeviceProperties GraphAddDependencies GraphAddNode GraphGetEdges
            GraphNodeGetDependencies GraphNodeGetDependentNodes GraphRemoveDependencies MemAdvise
            MemPrefetchAsync SignalExternalSemaphoresAsync StreamUpdateCaptureDependencies
            WaitExternalSemaphoresAsync""",
        )
    },
}

# Symbols that take other parameters in CUDA 12: the replacements that make them from those of CUDA 13.
WITHOUT_EDGES = {"edgeData": "", "dependencyData": "", "edgeData_out": ""}
CHANGED_SINCE_12 = {
    "GraphAddDependencies": WITHOUT_EDGES,
    "GraphAddNode": WITHOUT_EDGES,
    "GraphGetEdges": WITHOUT_EDGES,
    "GraphNodeGetDependencies": WITHOUT_EDGES,
    "GraphNodeGetDependentNodes": WITHOUT_EDGES,
    "GraphRemoveDependencies": WITHOUT_EDGES,
    "StreamUpdateCaptureDependencies": WITHOUT_EDGES,
    "StreamGetCaptureInfo_v2": WITHOUT_EDGES,
    "StreamGetCaptureInfo": dict.fromkeys(
        ("graph_out", "dependencies_out", "edgeData_out", "numDependencies_out"), ""
    ),
    "MemAdvise": {"location": "int device"},
    "MemPrefetchAsync": {"location": "int dstDevice", "flags": ""},
    "MemcpyBatchAsync": {"stream": "size_t* failIdx, cudaStream_t stream"},
    "Memcpy3DBatchAsync": {"flags": "size_t* failIdx, unsigned long long flags"},
}

# Functions that CUDA 13 has dropped.
ONLY_IN_12 = {
    "GetDeviceProperties": "cudaDeviceProp* prop, int device",
    "LaunchCooperativeKernelMultiDevice": "void* launchParamsList, unsigned numDevices, unsigned flags",
    "SetDoubleForDevice": "void* d",
    "SetDoubleForHost": "void* d",
}


def counterpart(name: str) -> str:
    for template, pattern in COUNTERPARTS:
        if match := re.fullmatch(pattern, name):
            return "cu" + match.expand(template)
    return "cu" + name


def needs(name: str) -> str:
    return first_match(NEEDS, name, "context")
