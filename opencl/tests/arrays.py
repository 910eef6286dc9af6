"""Holds PyOpenCL's arrays, reductions, scans and sorts against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array as cla
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import clmath
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import ExclusiveScanKernel, GenericScanKernel

context = cl.create_some_context(interactive=False)
assert context.devices[0].platform.name == "rocclr"
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)

for dtype, tolerance in ((np.float32, 1e-4), (np.float64, 1e-12)):
    x, y = (random.uniform(0.5, 2, 10_007).astype(dtype) for _ in range(2))
    a, b = cla.to_device(queue, x), cla.to_device(queue, y)
    pairs = [
        (2 * a + b / a - 1, 2 * x + y / x - 1),
        (a**b, x**y),
        (clmath.sin(a) * clmath.exp(b), np.sin(x) * np.exp(y)),
        (cla.sum(a), x.sum()),
        (cla.dot(a, b), x @ y),
        (cla.max(a[5:]), x[5:].max()),
        (cla.cumsum(a), np.cumsum(x, dtype=np.float64)),
    ]
    for got, wanted in pairs:
        assert_allclose(got.get(), wanted, rtol=tolerance)

z = (x + 1j * y).astype(np.complex64)
assert_allclose((cla.to_device(queue, z) * (1 - 2j)).get(), z * (1 - 2j), rtol=1e-5)

for size in (1, 255, 70_001):
    n = random.integers(-1000, 1000, size, dtype=np.int32)
    m = cla.to_device(queue, n)
    assert_array_equal(cla.arange(queue, size, dtype=np.int64).get(), np.arange(size))
    assert cla.min(m).get() == n.min()
    squares = ReductionKernel(context, np.int64, "0", "a+b", "(long)x[i]*x[i]", "int *x")
    assert squares(m).get() == (n.astype(np.int64) ** 2).sum()
    out = cla.empty_like(m)
    ElementwiseKernel(context, "int *o, int *x", "o[i] = x[i] / 7 ^ i")(out, m)
    assert_array_equal(out.get(), np.trunc(n / 7).astype(np.int32) ^ np.arange(size))
    ExclusiveScanKernel(context, np.int32, "a+b", "0")(m, out)
    assert_array_equal(out.get(), np.cumsum(n) - n)
    running_maximum = GenericScanKernel(
        context, np.int32, "int *x, int *o", "x[i]", "max(a,b)", "INT_MIN", "o[i] = item"
    )
    running_maximum(m, out)
    assert_array_equal(out.get(), np.maximum.accumulate(n))
    kept, count, _ = pyopencl.algorithm.copy_if(m, "ary[i] > 300")
    assert_array_equal(kept.get()[: count.get()], n[n > 300])

sort = pyopencl.algorithm.RadixSort(context, "int *ary", "ary[i]", ["ary"])
(ordered,), _ = sort(abs(m), key_bits=10)
assert_array_equal(ordered.get(), np.sort(abs(n)))
print("done")
