#!/usr/bin/env bash
# Prints the calls in the simulated instruction trace of tea.cpp.
set -euo pipefail
here=$(dirname "$0")
command=("$1/bin/braid" decode "$here/simulated.data" --sysroot "$here" --calls)
printf '\n# Simulated Arm instruction trace of %s\n$ %s\n' "$here/tea.cpp" "${command[*]}"
"${command[@]}"
