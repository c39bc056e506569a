# shellcheck shell=bash
# A throwaway PostgreSQL on a free loopback port.
# Usage: source .ci/postgres.sh; postgres_start; trap postgres_stop EXIT
# postgres_start exports PLANWARD_TEST_POSTGRES_URL, and PLANWARD_TEST_POSTGRES_CTL: a program
# that takes start, stop or restart.

postgres_start() {
  local bin port as_owner=()
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  [[ -x $bin/initdb ]] || bin=$(dirname "$(command -v initdb)")
  if [[ ! -x $bin/initdb ]]; then
    echo "error: PostgreSQL's initdb was not found" >&2
    echo "help: install the postgresql package, or put initdb on PATH" >&2
    return 1
  fi
  postgres_home=$(mktemp -d -t planward-postgres.XXXXXX) || return
  # PostgreSQL refuses to run as root.
  if ((EUID == 0)); then
    chown postgres "$postgres_home" || return
    as_owner=(runuser -u postgres --)
  fi
  (cd / && "${as_owner[@]}" "$bin/initdb" --pgdata "$postgres_home/data" --username postgres \
    --auth trust --encoding UTF8 --no-locale --no-sync >/dev/null) || return
  export PLANWARD_TEST_POSTGRES_CTL=$postgres_home/ctl
  # Binding is the only sure test of a port, so a failed start tries another one.
  for _ in 1 2 3 4 5; do
    port=$((20000 + RANDOM % 10000))
    {
      printf '#!/usr/bin/env bash\ncd / && exec'
      printf ' %q' "${as_owner[@]}" "$bin/pg_ctl" --silent --wait --pgdata "$postgres_home/data" \
        --log "$postgres_home/log" \
        --options "-h 127.0.0.1 -p $port -k $postgres_home -c max_connections=300"
      printf ' "$@"\n'
    } >"$PLANWARD_TEST_POSTGRES_CTL"
    chmod +x "$PLANWARD_TEST_POSTGRES_CTL"
    if "$PLANWARD_TEST_POSTGRES_CTL" start; then
      export PLANWARD_TEST_POSTGRES_URL=postgres://postgres@127.0.0.1:$port/postgres
      return
    fi
  done
  cat "$postgres_home/log" >&2
  return 1
}

postgres_stop() {
  [[ -n ${postgres_home:-} ]] || return 0
  "$postgres_home/ctl" stop --mode immediate || true
  rm -rf "$postgres_home"
  unset postgres_home PLANWARD_TEST_POSTGRES_URL PLANWARD_TEST_POSTGRES_CTL
}
