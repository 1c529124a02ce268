"""The CPU back end: project, bin into tiles, blend, and back again, in threaded SIMD kernels."""
