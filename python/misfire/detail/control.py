"""Puts the drop-in libraries into this process, and binds misfire/control.h."""

import ctypes
import os
from ctypes import CFUNCTYPE, c_char_p, c_int

import pytest

from .command import PREFIX

LIBRARIES = [
    PREFIX / "lib" / "misfire" / name
    for name in ("libcuda.so.1", "libcudart.so.13", "libcudart.so.12", "libmisfire-jit.so")
]


class Control(ctypes.Structure):
    _fields_ = [
        ("start", CFUNCTYPE(c_char_p, c_char_p)),
        ("stop", CFUNCTYPE(None)),
        ("arm", CFUNCTYPE(c_char_p, c_char_p)),
        ("report", CFUNCTYPE(c_char_p)),
        ("clear", CFUNCTYPE(None)),
        ("begin_span", CFUNCTYPE(None)),
        ("end_span", CFUNCTYPE(c_int)),
    ]


def load_control() -> Control:
    """From now on, a request for one of the libraries by its name gets Misfire's."""
    try:
        for library in LIBRARIES:
            ctypes.CDLL(str(library), os.RTLD_GLOBAL)
    except OSError as error:
        raise pytest.UsageError(f"--misfire: {error}") from None
    find = getattr(ctypes.CDLL("libcuda.so.1"), "cuMisfireControl", None)
    if find is None:
        raise pytest.UsageError(
            "--misfire: another plug-in has already loaded NVIDIA's driver; turn it off with -p no:NAME"
        )
    find.restype = ctypes.POINTER(Control)
    control: Control = find(1).contents
    return control
