#!/usr/bin/env bash
# usage: with_lttng.sh FOLDER COMMAND...    Records COMMAND's events to FOLDER/lttng.
# LTTNG_EVENTS chooses them (tracef's by default), and LTTNG_SUBBUFFER sizes each of eight sub-buffers.
set -euo pipefail
export LTTNG_HOME=$1
shift
# Root's daemon has one fixed address, so it gets a /run of its own.
if [[ $EUID == 0 && ! ${LTTNG_ISOLATED-} ]]; then
    LTTNG_ISOLATED=1 exec unshare -m "$0" "$LTTNG_HOME" "$@"
elif [[ $EUID == 0 ]]; then
    mount -t tmpfs none /run
    mount -t tmpfs none /dev/shm
fi

lttng-sessiond --no-kernel &
daemon=$!
trap 'kill $daemon; wait' EXIT
for _ in {1..200}; do
    lttng --no-sessiond list >/dev/null 2>&1 && break
    sleep 0.05
done
lttng --no-sessiond create pages --output "$LTTNG_HOME/lttng"
lttng enable-channel --userspace --subbuf-size "${LTTNG_SUBBUFFER-256k}" --num-subbuf 8 events
lttng enable-event --userspace --channel events "${LTTNG_EVENTS-lttng_ust_tracef:*}"
lttng start
"$@"
lttng destroy
