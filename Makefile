# `make demo` and `make test` set up whatever they need. See docs/contributing.md.

PYTHON ?= python3
JOBS ?= $(shell nproc)
BIN := $(CURDIR)/.venv/bin
RELEASE := build/release
SANITIZED := build/sanitized
PACKAGE = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_path('platlib'))")/sunfleck
LAUNCHER := $(shell command -v ccache)

.PHONY: demo build test test-cpp test-python test-sanitized lint format benchmarks clean

demo: build
	$(BIN)/sunfleck demo

.venv/.ready: requirements-dev.txt
	scripts/need g++ cmake ninja-build python3-venv python3-dev
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@

# Editable: Python sources are live, and `make build` refreshes the native parts.
.venv/.installed: .venv/.ready pyproject.toml
	@echo "Building Sunfleck: a few minutes the first time"
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BIN)/pip install -q --no-build-isolation -e . \
	    -Cbuild-dir=$(RELEASE) -Ccmake.define.CMAKE_CXX_COMPILER_LAUNCHER=$(LAUNCHER)
	touch $@

build: .venv/.installed
	@cmake --build $(RELEASE) -j $(JOBS) --target python-package
	@cmake --install $(RELEASE) --prefix "$(PACKAGE)" >/dev/null

test: test-cpp test-python

test-cpp: build
	scripts/need libgtest-dev libgmock-dev
	cmake -B $(RELEASE) -DSUNFLECK_TESTS=ON >/dev/null
	cmake --build $(RELEASE) -j $(JOBS)
	ctest --test-dir $(RELEASE) --output-on-failure -j $(JOBS)

test-python: build
	scripts/need clang gdb git
	$(BIN)/pytest -n $(JOBS)

test-sanitized:
	scripts/need g++ cmake ninja-build libgtest-dev libgmock-dev
	cmake -B $(SANITIZED) -G Ninja -DSUNFLECK_TESTS=ON -DSUNFLECK_SANITIZE=ON \
	    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O0 -g1" \
	    -DCMAKE_CXX_COMPILER_LAUNCHER=$(LAUNCHER) >/dev/null
	cmake --build $(SANITIZED) -j $(JOBS)
	ctest --test-dir $(SANITIZED) --output-on-failure -j $(JOBS)

CPP_FILES = $(shell git ls-files -co --exclude-standard '*.cpp' '*.hpp' '*.h')

lint: build
	scripts/need clang-format clang-tidy libgtest-dev libgmock-dev
	@clang-format --dry-run -Werror $(CPP_FILES)
	$(BIN)/ruff format --check -q .
	$(BIN)/ruff check -q .
	$(BIN)/mypy
	$(BIN)/python scripts/tidy.py

format: .venv/.ready
	@clang-format -i $(CPP_FILES)
	$(BIN)/ruff format -q .
	$(BIN)/ruff check -q --fix .

benchmarks: build
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf build .venv
