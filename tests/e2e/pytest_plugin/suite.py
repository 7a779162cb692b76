"""A user's tests. plugin_test.py knows which of them must fail, and why."""

import ctypes
import unittest

import pytest
import tiles

tiles.start()


@pytest.fixture
def buffer():
    return tiles.Buffer()


@pytest.mark.misfire("cuMemAlloc:when=2")
def test_counts_calls_from_its_own_start(buffer):
    tiles.round_trip(1)
    with pytest.raises(MemoryError):
        tiles.round_trip(1)


@pytest.mark.misfire("cuMemsetD32:error=illegal_address")
def test_leaves_the_device_dead():
    for _ in range(2):
        with pytest.raises(RuntimeError):
            tiles.round_trip(1)


def test_follows_a_dead_device():
    assert tiles.round_trip(5) == 5


@pytest.mark.misfire("devices=3", "cudaGetDeviceCount:when=2")
def test_has_a_fake_of_its_own():
    runtime, count = ctypes.CDLL("libcudart.so.13"), ctypes.c_int()
    assert runtime.cudaGetDeviceCount(ctypes.byref(count)) == 0
    assert count.value == 3
    assert runtime.cudaGetDeviceCount(ctypes.byref(count)) != 0


@pytest.mark.misfire("cuLaunchKernel")
def test_never_meets_its_fault():
    tiles.round_trip(1)


@pytest.mark.misfire("cuMemAloc")
def test_misspells_its_rule():
    tiles.round_trip(1)


def test_races(buffer):
    tiles.fill(buffer.address, 1, tiles.new_stream())
    tiles.fill(buffer.address, 2, tiles.new_stream())  # the second write


def test_follows_a_finding():
    assert tiles.round_trip(6) == 6


@pytest.mark.misfire_sweep
@pytest.mark.parametrize("mistake", ["none at all", "leak", "crash", "swallow"])
def test_sweep(mistake):
    assert tiles.round_trip(7, mistake) == 7


@pytest.mark.misfire_sweep("--every-effect")
def test_sweep_of_a_test_that_does_not_clean_up():
    kept = tiles.Buffer()
    address = tiles.allocate()
    assert tiles.cuda.cuMemsetD32_v2(address, 0, ctypes.c_size_t(1)) == 0
    tiles.fill(kept.address, 1)
    tiles.free(address)


@pytest.mark.misfire_sweep
def test_sweep_of_a_failing_test():
    assert tiles.round_trip(7) == 8


@pytest.mark.misfire_sweep
def test_sweep_without_calls():
    assert tiles.context


class Older(unittest.TestCase):
    @pytest.mark.misfire_sweep
    def test_sweep_in_a_class(self):
        self.assertEqual(tiles.round_trip(7, "swallow"), 7)
