# `make demo` and `make test` set up whatever they need. See docs/contributing.md.

PYTHON ?= python3
JOBS ?= $(shell nproc)
WERROR ?= OFF
BIN := $(CURDIR)/.venv/bin
RELEASE := build/release
SANITIZED := build/sanitized
CLANG := build/clang
PACKAGE = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_path('platlib'))")/sunfleck
LAUNCHER := $(shell command -v ccache)

# For the builds beside the release one. They are not optimised, so that they are soon done.
CHECKING = -G Ninja -DCMAKE_BUILD_TYPE=Debug -DSUNFLECK_WERROR=ON \
    -DPython_EXECUTABLE=$(BIN)/python -DCMAKE_CXX_COMPILER_LAUNCHER=$(LAUNCHER)

.PHONY: demo build wheel docs test test-cpp test-python test-slow test-sanitized test-clang test-neon \
    lint format benchmarks clean

demo: build
	$(BIN)/sunfleck demo

.venv/.ready: requirements-dev.txt
	scripts/need g++ cmake ninja-build python3-venv python3-dev
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@

# Editable: Python sources are live, and `make build` refreshes the native parts.
# Debian 12's pip has no -C for --config-settings.
.venv/.installed: .venv/.ready pyproject.toml
	@echo "Building Sunfleck: a few minutes the first time"
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BIN)/pip install -q --no-build-isolation -e . \
	    --config-settings=build-dir=$(RELEASE) \
	    --config-settings=cmake.define.SUNFLECK_WERROR=$(WERROR) \
	    --config-settings=cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=$(LAUNCHER)
	touch $@

build: .venv/.installed
	@cmake --build $(RELEASE) -j $(JOBS) --target python-package
	@cmake --install $(RELEASE) --prefix "$(PACKAGE)" >/dev/null

# From the objects of `build`. The wheel carries no outside library, so auditwheel has nothing to
# patch: it checks the symbols, and names the oldest system that has them.
wheel: build
	rm -rf dist build/unaudited
	$(BIN)/python -m build -q --no-isolation --sdist
	$(BIN)/python -m build -q --no-isolation --wheel -o build/unaudited -Cbuild-dir=$(RELEASE)
	$(BIN)/auditwheel repair --patcher none -w dist build/unaudited/*.whl

docs: .venv/.ready
	$(BIN)/mkdocs build --strict

test: test-cpp test-python

test-cpp: build
	scripts/need libgtest-dev libgmock-dev
	cmake -B $(RELEASE) -DSUNFLECK_TESTS=ON >/dev/null
	cmake --build $(RELEASE) -j $(JOBS)
	ctest --test-dir $(RELEASE) --output-on-failure -j $(JOBS)

.venv-ttnn/.ready: tests/ttnn/requirements.txt
	scripts/ttnn-venv

test-python: build .venv-ttnn/.ready
	scripts/need clang gdb git
	$(BIN)/pytest -n $(JOBS)

test-slow: wheel .venv-ttnn/.ready
	scripts/need git chromium chromium-driver
	$(BIN)/pytest -n $(JOBS) -m slow

test-sanitized: .venv/.ready
	scripts/need libgtest-dev libgmock-dev
	cmake -B $(SANITIZED) $(CHECKING) -DCMAKE_CXX_FLAGS_DEBUG="-O0 -g1" \
	    -DSUNFLECK_TESTS=ON -DSUNFLECK_SANITIZE=ON >/dev/null
	cmake --build $(SANITIZED) -j $(JOBS)
	ctest --test-dir $(SANITIZED) --output-on-failure -j $(JOBS)

# Each source is compiled alone, since a unity build hides a missing include of ours.
test-clang: .venv/.ready
	scripts/need clang
	cmake -B $(CLANG) $(CHECKING) -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DCMAKE_CXX_COMPILER=clang++ \
	    -DSUNFLECK_UNITY=OFF -DSUNFLECK_PYTHON=ON >/dev/null
	cmake --build $(CLANG) -j $(JOBS)
	clang++ -std=c++20 -Iinclude -Idevice examples/map/map.cpp -o $(CLANG)/map \
	    -L$(CLANG)/lib -lsunfleck -Wl,-rpath,$(CURDIR)/$(CLANG)/lib
	SUNFLECK_CXX=clang++ SUNFLECK_CACHE=$(CLANG)/kernel-cache $(CLANG)/map examples/map/kernels

test-neon: .venv/.ready
	scripts/test-neon

CPP_FILES = $(shell git ls-files -co --exclude-standard '*.cpp' '*.hpp' '*.h' \
    'examples/*.asc' 'benchmarks/*.asc')

lint: build
	scripts/need clang-format clang-tidy libgtest-dev libgmock-dev
	@clang-format --dry-run -Werror $(CPP_FILES)
	$(BIN)/ruff format --check -q .
	$(BIN)/ruff check -q .
	$(BIN)/mypy
	scripts/lint-workflows
	$(BIN)/python scripts/tidy.py

format: .venv/.ready
	@clang-format -i $(CPP_FILES)
	$(BIN)/ruff format -q .
	$(BIN)/ruff check -q --fix .

benchmarks: wheel
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf build dist .venv .venv-ttnn
