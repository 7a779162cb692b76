"""A reduction, a scan, a scatter and a derivative on Dr.Jit's CUDA back end."""

import drjit as dr
import numpy as np
from drjit.cuda.ad import Float, UInt32

numbers = dr.arange(UInt32, 5000)
assert dr.sum(numbers)[0] == 12_497_500
np.testing.assert_array_equal(dr.cumsum(numbers).numpy(), np.arange(5000).cumsum())

counts = dr.zeros(UInt32, 7)
dr.scatter_add(counts, 1, numbers % 7)
np.testing.assert_array_equal(counts.numpy(), np.bincount(np.arange(5000) % 7))

x = dr.linspace(Float, 0, 1, 100)
dr.enable_grad(x)
dr.backward(dr.sin(x))
np.testing.assert_allclose(x.grad.numpy(), np.cos(np.linspace(0, 1, 100)), atol=1e-5)
print("right")
