"""Loads the numeric libraries, with settings that only take effect before the first import."""

import os

# onnxruntime reports usage to its makers unless told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The products here are small, and a pool of spinning threads costs more than they do.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[numpy.float32]

__all__ = ["Array", "numpy", "onnxruntime"]
