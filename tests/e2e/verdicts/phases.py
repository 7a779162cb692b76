"""A program that is slow before and between its calls, with one habit that a fork has to allow for."""

import ctypes
import mmap
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

habit = sys.argv[1]
cuda = ctypes.CDLL("libcuda.so.1")
context, word, value = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_uint()
four, one = ctypes.c_size_t(4), ctypes.c_size_t(1)
own_process = os.getpid()
source = open(__file__, "rb", buffering=0)  # noqa: SIM115
kept: object = None

print("started", source.read(8))
time.sleep(0.03)
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0

if habit == "thread":
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
if habit == "library":
    kept = ctypes.CDLL(sys.argv[2])
if habit == "child":
    kept = subprocess.Popen(["true"])
if habit == "open file":
    kept = Path(os.environ["MISFIRE_DIR"], "log").open("w")  # noqa: SIM115
if habit == "written file":
    Path("log").write_text("x")
if habit == "pipe":
    kept = os.pipe()
if habit == "shared memory":
    kept = mmap.mmap(-1, 4096)
if habit == "timer":
    signal.alarm(60)
time.sleep(0.11)

assert cuda.cuMemAlloc_v2(ctypes.byref(word), four) == 0
for number in range(3):
    assert cuda.cuMemsetD32_v2(word, number, one) == 0
cuda.cuMemsetD32_v2(word, 7, one)  # unchecked
assert cuda.cuMemcpyDtoH_v2(ctypes.byref(value), word, four) == 0
assert habit != "process id" or os.getpid() == own_process
print(value.value, source.read(8))
