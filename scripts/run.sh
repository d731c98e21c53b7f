#!/usr/bin/env bash
# What `make run` and `make run-shortener` start. The settings are make's variables, which arrive in the environment.
set -euo pipefail

bin=${THROTTLE_BIN:-build/bin}
if [[ -n ${STORE:-} ]]; then export THROTTLE_STORE=$STORE; fi # not a flag, since it may hold a password

if [[ ${1:-} == shortener ]]; then
  exec "$bin/shortener" serve ${CONFIG:+--config "$CONFIG"} ${LISTEN:+--listen "$LISTEN"}
fi

if [[ -z ${CONFIG:-} ]]; then
  export LIMIT=${LIMIT:-10/1m}
  cat <<EOF

The limit is $LIMIT for each client. Try it from another terminal:

  for i in \$(seq 11); do curl -s -o /dev/null -w '%{http_code}\n' http://${LISTEN:-127.0.0.1:8080}/; done

EOF
fi
exec "$bin/gateway"
