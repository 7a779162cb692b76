"""Prints the nanoseconds that PyTorch's allocator needs for a take and a return, with work pending.

The cost of calling into C++ from Python is measured and taken off, which is to PyTorch's advantage.
"""

import importlib
import time

BYTES = 1 << 20
PAIRS = 500

torch = importlib.import_module("torch")
take = torch._C._cuda_cudaCachingAllocator_raw_alloc
give_back = torch._C._cuda_cudaCachingAllocator_raw_delete


def nanoseconds_a_pair(size: int, stream: int) -> float:
    start = time.perf_counter_ns()
    for _ in range(PAIRS):
        give_back(take(size, stream))
    return (time.perf_counter_ns() - start) / PAIRS


def main() -> None:
    stream = torch.cuda.Stream()
    pairs = []
    calls_alone = []
    with torch.cuda.stream(stream):
        for _ in range(40):
            torch.cuda._sleep(20_000_000)
            for _ in range(5):
                pairs.append(nanoseconds_a_pair(BYTES, stream.cuda_stream))
                # The allocator answers a request for no bytes at once.
                calls_alone.append(nanoseconds_a_pair(0, stream.cuda_stream))
            stream.synchronize()
    print(f"{min(pairs) - min(calls_alone):.1f}")


if __name__ == "__main__":
    main()
