# Each target installs what it needs under $(CACHE) and $(PEERS), outside the checkout.
CACHE := $(or $(LAKEHAND_CACHE),$(HOME)/.cache/lakehand)
PEERS ?= $(or $(LAKEHAND_PEERS),$(HOME)/.cache/lakehand-peers)
JOBS ?= $(shell nproc)
RACES ?= upsert-recent upsert-uniform upsert-uniform-s3 upsert-wide upsert-debezium first-load \
  iceberg-recent iceberg-uniform iceberg-merge-on-read snapshot inventory copy cat compact compact-deletes expire \
  capture-changes capture-load capture-kafka capture-watch
BENCH_ARGS ?=
FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?=
TOOLCHAIN := $(CACHE)/toolchain
PYTHON := $(PEERS)/venv/bin/python

export JOBS
export LAKEHAND_CACHE := $(CACHE)
export LAKEHAND_TOOLCHAIN := $(TOOLCHAIN)
export LAKEHAND_PEERS := $(PEERS)
export CCACHE_DIR := $(CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

# No test may reach AWS, or find a real account.
OFFLINE := AWS_ACCESS_KEY_ID=dummy-access-key AWS_SECRET_ACCESS_KEY=dummy-secret-key AWS_EC2_METADATA_DISABLED=true \
  AWS_ENDPOINT_URL=http://127.0.0.1:1
PYTEST := $(OFFLINE) $(PYTHON) -m pytest
PARALLEL := --numprocesses $(JOBS) --dist loadgroup --no-loadscope-reorder --durations 10
NINJA := $(TOOLCHAIN)/bin/ninja -C build -j $(JOBS)
SANITIZED_NINJA := CCACHE_DEPEND=1 $(TOOLCHAIN)/bin/ninja -j $(JOBS)
SYMBOLIZER := external_symbolizer_path=$(CACHE)/symbolizer/bin/llvm-symbolizer-22
SANITIZING := LAKEHAND_SWEEP_STRIDE=50 ARROW_DEFAULT_MEMORY_POOL=system UBSAN_OPTIONS=print_stacktrace=1:$(SYMBOLIZER) \
  ASAN_OPTIONS=$(SYMBOLIZER) TSAN_OPTIONS=suppressions=tests/unit/tsan-suppressions.txt:$(SYMBOLIZER)

.PHONY: build package demo test unit-tests test-engines test-long lint bench bench-scale bench-cluster configure toolchain python-tools engines
.PHONY: run-unit-tests run-cli-tests fuzz sanitize sanitize-address sanitize-thread symbolizer

build: build/build.ninja
	@$(NINJA) lakehand

package: build
	@PYTHONPATH=scripts python3 -m package dist

demo: build
	build/lakehand demo

unit-tests: build/build.ninja
	@$(NINJA) lakehand_tests

# The unit tests keep a core busy while the others wait for processes and servers.
test: build unit-tests python-tools
	@$(MAKE) --no-print-directory --jobs 2 run-unit-tests run-cli-tests

run-unit-tests:
	$(OFFLINE) build/lakehand_tests --gtest_brief=1

run-cli-tests:
	$(PYTEST) $(PARALLEL) tests/cli

test-engines: build package unit-tests engines
	$(PYTEST) $(PARALLEL) -m "not long" tests/engines

test-long: build package engines
	$(PYTEST) -m long tests/engines
	$(PYTEST) -s tests/long

# The unit tests under ASan and UBSan, and then under TSan.
sanitize: sanitize-address sanitize-thread

sanitize-address sanitize-thread: sanitize-%: build/%/build.ninja symbolizer
	@$(SANITIZED_NINJA) -C build/$* lakehand_tests
	$(OFFLINE) $(SANITIZING) build/$*/lakehand_tests --gtest_brief=1

fuzz: build/address/build.ninja symbolizer
	@$(SANITIZED_NINJA) -C build/address lakehand_fuzz
	@$(OFFLINE) $(SANITIZING) python3 scripts/fuzz.py build/address/lakehand_fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@python3 scripts/lint.py

bench: build
	@tests/peers/install spark time $(if $(filter inventory expire upsert-uniform-s3,$(RACES)),s3) $(if $(filter capture-kafka,$(RACES)),kafka) \
	  $(if $(filter capture-changes capture-load capture-watch,$(RACES)),postgres) $(if $(filter capture-changes,$(RACES)),debezium)
	@$(OFFLINE) PYTHONPATH=tests:tests/peers $(PYTHON) bench/race.py $(RACES) --lakehand build/lakehand $(BENCH_ARGS)

bench-scale: build
	@tests/peers/install spark time s3
	@$(OFFLINE) PYTHONPATH=tests/peers $(PYTHON) bench/scale.py --lakehand build/lakehand $(BENCH_ARGS)

bench-cluster: build
	@tests/peers/install spark
	@$(OFFLINE) PYTHONPATH=$(CURDIR)/python:tests:tests/peers $(PYTHON) bench/cluster.py --lakehand build/lakehand $(BENCH_ARGS)

# Brings build/compile_commands.json up to date.
configure: build/build.ninja
	@$(NINJA) build.ninja

toolchain:
	@python3 scripts/toolchain.py $(TOOLCHAIN)

# It puts files and lines into a sanitizer's report.
symbolizer:
	@python3 scripts/toolchain.py $(CACHE)/symbolizer llvm-tools-22=22.1.6

python-tools:
	@tests/peers/install python strace

engines:
	@tests/peers/install

build/build.ninja: | toolchain
	$(TOOLCHAIN)/bin/cmake -S . -B build -G Ninja --toolchain cmake/toolchain.cmake --log-level=WARNING

build/address/build.ninja build/thread/build.ninja: build/%/build.ninja: | toolchain
	$(TOOLCHAIN)/bin/cmake -S . -B build/$* -G Ninja --toolchain cmake/clang.cmake -DLAKEHAND_SANITIZER=$* --log-level=WARNING
