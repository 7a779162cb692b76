"""Taichi's dense and sparse fields. Taichi must not fall back to the CPU."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cuda, enable_fallback=False, offline_cache=False, log_level=ti.ERROR)

heat = ti.field(ti.i32, shape=(32, 32))
marks = ti.field(ti.i32)
ti.root.pointer(ti.i, 16).dense(ti.i, 8).place(marks)


@ti.kernel
def paint():
    for row, column in heat:
        heat[row, column] = row * column
    for index in range(5):
        marks[index * 24] = index + 1


@ti.kernel
def total_of_marks() -> ti.i32:
    total = 0
    for index in marks:
        total += marks[index]
    return total


paint()
np.testing.assert_array_equal(heat.to_numpy(), np.outer(np.arange(32), np.arange(32)))
assert total_of_marks() == 15
print("right")
