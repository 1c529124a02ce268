"""Speed, as ratios within one run. Run `python -m benchmarks` on an idle machine."""
