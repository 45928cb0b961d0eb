# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real kernels in QEMU, for the tests, the demo and the benchmarks. See docs/testing.md."""
