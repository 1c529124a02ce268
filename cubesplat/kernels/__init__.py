"""What the CPU kernels are built from: compilation, threads and SIMD lanes."""
