#!/usr/bin/env bash
# Remakes `tea` and `simulated.data` from tea.cpp. It needs g++-aarch64-linux-gnu and qemu-user.
# usage: examples/calls/remake.sh build/release/tools/braid-simulate
set -euo pipefail
simulator=$(realpath "$1")
cd "$(dirname "$0")"
aarch64-linux-gnu-g++ -O2 -g1 -fno-ipa-cp -nostdlib -static -ffile-prefix-map="$PWD"=examples/calls \
    -Wl,--build-id,-z,max-page-size=4096 tea.cpp -o tea
"$simulator" --cpus 1 --root . -o simulated.data ./tea
