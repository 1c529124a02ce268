# `make demo` and `make test` first install everything into .venv. PYTHON=... chooses the interpreter.
BIN := .venv/bin
READY := .venv/.ready

# Blender's wheels exist for Python 3.11 and 3.13 only.
HAS_BPY := import ensurepip, sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 13)))
PYTHON ?= $(shell for python in python3.11 python3.13 python3; do \
	$$python -c '$(HAS_BPY)' 2>/dev/null && echo $$python && break; done)

.PHONY: demo test install benchmarks gpu-check

demo: $(READY)
	$(BIN)/cubesplat bench --methods all --scenes classroom --size small --no-lpips

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

benchmarks: $(READY)
	$(BIN)/python -m benchmarks

# Parity of the CUDA back end with the twin, then whole runs on it. It fails where CUDA cannot be used.
gpu-check: $(READY)
	CUBESPLAT_REQUIRE_CUDA=1 $(BIN)/pytest -k cuda -s

install: $(READY)

$(READY): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[render,dev]'
	touch $@

$(BIN)/python:
ifneq ($(PYTHON),)
	$(PYTHON) -m venv .venv
else
	python3 -m venv .uv
	.uv/bin/pip install --quiet uv
	.uv/bin/uv venv --seed --python 3.11 .venv
endif
