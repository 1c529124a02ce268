"""Speed, as ratios within one run. Run a module with `python -m benchmarks.NAME` on an idle machine."""
