"""A matrix product, its gradient and a replayed graph in tinygrad. It needs DEV=CUDA:PTX."""

import numpy as np
from tinygrad import Device, Tensor, TinyJit

assert Device.DEFAULT == "CUDA"
left, right = np.random.default_rng(1).uniform(-1, 1, (2, 32, 32)).astype(np.float32)

weights = Tensor(left)
product = weights @ Tensor(right)
(gradient,) = product.sum().gradient(weights)
np.testing.assert_allclose(product.numpy(), left @ right, atol=1e-4)
np.testing.assert_allclose(gradient.numpy(), np.ones_like(left) @ right.T, atol=1e-4)


@TinyJit
def centred(values):
    return (values - values.mean().realize()).realize()


for scale in range(1, 5):
    np.testing.assert_allclose(centred(Tensor(left * scale)).numpy(), (left - left.mean()) * scale, atol=1e-4)
print("right")
