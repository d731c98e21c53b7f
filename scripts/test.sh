#!/usr/bin/env bash
# Runs the unit tests and then the end-to-end tests of a finished build: test.sh [address|thread]
set -euo pipefail

sanitizer=${1:-}
build=build${sanitizer:+-$sanitizer}
suites=.
features=(tests/e2e/*.test.js)

if [[ -n $sanitizer ]]; then
  export THROTTLE_SANITIZER=$sanitizer
  export ASAN_OPTIONS=detect_stack_use_after_return=1 UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1
else
  features+=(tests/*.test.js)
fi
if [[ $sanitizer == thread ]]; then
  export THROTTLE_IO_URING=off # so both ways are tested, and this sanitizer sees each read and send
  suites="^($(scripts/concurrent-suites.sh | paste -sd '|'))\\."
  mapfile -t features < <(grep -lE 'Promise\.all|threads ?=|adminUrl|Redis' "${features[@]}")
fi

status=0
ctest --test-dir "$build" --tests-regex "$suites" --parallel "$JOBS" --no-tests=error --output-on-failure || status=1
THROTTLE_BIN=$build/bin timeout --foreground 30m \
  node --test --test-reporter=spec --test-concurrency="$JOBS" "${features[@]}" || status=1
exit $status
