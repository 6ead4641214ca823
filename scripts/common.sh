# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the source root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

say() { printf '== %s\n' "$*" >&2; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Usage: configure FOLDER [MESON_OPTION...]
# Meson finds ccache by itself.
configure() {
  if [[ -e $1/build.ninja ]]; then return; fi
  if command -v mold >/dev/null; then export CXX_LD=${CXX_LD:-mold}; fi
  meson setup "$@"
}

# Usage: build FOLDER TARGET...
build() { ninja -j "$(nproc)" -C "$@"; }

# Usage: conda_prefix NAME PACKAGE
# Prints the folder in the user's cache that holds this package of conda-forge, and installs it there the first time.
conda_prefix() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/jitprof/$1
  if [[ ! -e $prefix/.complete ]]; then
    say "Installing $2 in $prefix"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2 || return
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# Installs the tools that check and test the flame graph page and the Firefox export.
install_node_modules() {
  if [[ node_modules/.package-lock.json -nt package-lock.json ]]; then return; fi
  # Debian's npm would displace a Node.js from elsewhere.
  command -v npm >/dev/null || scripts/install-packages node
  npm ci --ignore-scripts --no-audit --no-fund
}

# Debian's kernel starts at level 3, where only root may sample anything. Other kernels start at 2, where users may
# sample their own programs.
allow_sampling_until_exit() {
  local setting=/proc/sys/kernel/perf_event_paranoid level
  level=$(<"$setting")
  if ((level <= 2)); then return; fi
  say "Lowering kernel.perf_event_paranoid from $level to 2 until this script ends"
  # shellcheck disable=SC2064 # The locals are gone when the trap runs.
  trap "as_root tee $setting <<<$level >/dev/null" EXIT
  as_root tee "$setting" <<<2 >/dev/null
}

# Usage: run_tests FOLDER [SUITE...]
# Runs test programs that are built, and ends with their tally.
run_tests() {
  local findings log=$1/meson-logs/testlog.json status=0
  allow_sampling_until_exit

  # Findings go to files, because a test that expects jitprof to fail would take a finding for that failure.
  # Some tests run it as another user.
  findings=$(mktemp -d)
  chmod 1733 "$findings"
  export ASAN_OPTIONS=log_path=$findings/report:handle_abort=1
  export UBSAN_OPTIONS=log_path=$findings/report:print_stacktrace=1

  rm -f "$log"
  meson test --no-rebuild -C "$@" || status=$?
  python3 scripts/summarize_tests.py "$log" "$findings" || status=$?
  rm -r "$findings"
  return "$status"
}
