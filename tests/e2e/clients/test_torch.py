"""For `misfire run`: allocates and computes with PyTorch on a GPU, and says what went wrong."""

import torch

try:
    small = torch.ones(1024, device="cuda")
    large = torch.ones(1 << 28, device="cuda")
    print("sum", int((small * 2).sum().item()), int(large[-1].item()))
except RuntimeError as error:
    print(type(error).__name__, str(error).splitlines()[0][:60])
