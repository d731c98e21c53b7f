# The front door. Each target installs what it lacks (scripts/provide.sh), and CMake does the building.

ifndef JOBS
JOBS := $(shell scripts/jobs.sh)
endif
export JOBS
export PATH := $(PATH):/usr/sbin:$(CURDIR)/.tools/bin

# $(call compile,PRESET,OPTIONS,TARGETS)
compile = cmake --preset $(1) --log-level=WARNING $(2) $(CMAKE_FLAGS) >/dev/null && \
  ninja -C $(if $(filter release,$(1)),build,build-$(1)) -j$(JOBS) $(3)
PROGRAMS := apps/throttle/all gateway apps/shortener/all src/library/all
# Once build/ is set up for all the programs it stays so, since narrowing it would have them compiled again later.
has_programs = $(shell grep -Eis '^THROTTLE_PROGRAMS:BOOL=(ON|TRUE)' build/CMakeCache.txt)

.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: help run run-shortener build test test-apps test-address test-thread bench lint format fuzz soak package clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

run: ## Start the gateway: [UPSTREAM=URL] [LIMIT=10/1m] [STORE=URL] [LISTEN=ADDR] [CONFIG=FILE]
	@scripts/provide.sh $(if $(has_programs),build,gateway)
	@$(call compile,release,$(if $(has_programs),,-DTHROTTLE_PROGRAMS=OFF -DTHROTTLE_GATEWAY=ON),gateway)
	@exec scripts/run.sh

run-shortener: provide-build ## Start the URL shortener: [STORE=URL] [LISTEN=ADDR] [CONFIG=FILE]
	@$(call compile,release,,apps/shortener/all)
	@exec scripts/run.sh shortener

build: provide-build ## Build the library, build/bin/throttle and build/bin/shortener
	@$(call compile,release,,$(PROGRAMS))

test: provide-test node_modules ## Run the unit and end-to-end tests
	@$(call compile,release,-DTHROTTLE_TESTS=ON,$(PROGRAMS) tests/all examples/all)
	@scripts/test.sh

test-apps: provide-apps node_modules ## Run the recipes, packages and examples on real Django, WordPress, Laravel, Spring and Express
	@$(call compile,release,,apps/throttle/all)
	@timeout --foreground 15m node --test --test-reporter=spec --test-concurrency=$(JOBS) tests/apps/*.test.js

test-address: provide-sanitize node_modules ## Run the tests under AddressSanitizer and UBSan
	@$(call compile,address)
	@scripts/test.sh address

test-thread: provide-sanitize node_modules ## Run the concurrent tests under ThreadSanitizer
	@$(call compile,thread,,$(PROGRAMS) examples/all $$(scripts/concurrent-suites.sh | sed 's/$$/_test/'))
	@scripts/test.sh thread

bench: provide-bench ## Measure speed and memory beside nginx, HAProxy and others: [ONLY=PART,PART] [QUICK=1]
	@$(call compile,release,-DTHROTTLE_BENCH=ON,$(PROGRAMS) bench/all)
	@node bench/main.js

lint: provide-lint node_modules ## Check format, types and style
	@scripts/lint.sh

format: provide-format node_modules ## Format the sources in place
	@scripts/sources.sh cpp hpp | xargs clang-format-19 -i
	@node_modules/.bin/prettier --log-level warn --write .

fuzz: provide-fuzz ## Fuzz the parsers: [ONLY=TARGET] [SECONDS_EACH=60]
	@$(call compile,fuzz,,fuzzer)
	@scripts/fuzz.sh

soak: provide-soak ## Run the gateway under load and faults: [SOAK_SECONDS=120]
	@$(call compile,release,-DTHROTTLE_BENCH=ON,apps/throttle/all bench_load bench_upstream)
	@node tests/soak/main.js

package: provide-package build ## Build a Debian package in build/
	@scripts/package.sh

clean: ## Remove the builds
	rm -rf build build-address build-thread build-fuzz build-lint

provide-%:
	@scripts/provide.sh $*

node_modules: package-lock.json
	npm ci --ignore-scripts
	@touch $@
