#!/usr/bin/env bash
# usage: tests/docs/references.sh BRAID
# Every link in the manual leads somewhere, the README lists every page, and every option is described.
set -euo pipefail
export LC_ALL=C
braid=$(realpath "$1")
cd "$(dirname "$0")/../.."
pages=(README.md docs/*.md)
status=0

fail() {
    echo "$*" >&2
    status=1
}

prose() { awk '/^```/ { fenced = !fenced; next } !fenced' "$1"; }

# As GitHub names them.
anchors() { prose "$1" | sed -n 's/^#\+ //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'; }

for page in "${pages[@]}"; do
    while IFS='#' read -r file anchor; do
        target=$page
        [[ -z $file ]] || target=$(dirname "$page")/$file
        if [[ ! -e $target ]]; then
            fail "$page: there is no $target"
        elif [[ -n $anchor ]] && ! grep -qxF -e "$anchor" <<<"$(anchors "$target")"; then
            fail "$page: $target has no heading #$anchor"
        fi
    done < <(prose "$page" | grep -oP '\]\(\K(?!https?:)[^)]+')
    ! grep -E '^(    |~~~)' <(prose "$page") || fail "$page: only code between backticks is tested"
    [[ $page == README.md ]] || grep -qF "($page)" README.md || fail "README.md does not list $page"
done

check_options() {
    local help name
    help=$("$braid" "$@" --help)
    while read -r names; do
        grep -qE -e "(^|[^a-z-])(${names//,/|})([^a-z-]|$)" "${pages[@]}" || fail "no page describes braid $* $names"
    done < <(grep -oP '^  \K(?!-h,)-\S+' <<<"$help")
    while read -r name _; do
        [[ -z $name ]] || check_options "$@" "$name"
    done < <(sed '1,/^Commands:/d' <<<"$help")
}
check_options
exit $status
