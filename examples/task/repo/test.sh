#!/bin/sh
set -eu
only=${1:-}
sample=$(mktemp)
trap 'rm -f "$sample"' EXIT

# expect NAME COUNT WHAT TEXT
expect() {
    [ -z "$only" ] || [ "$only" = "$1" ] || return 0
    printf '%b' "$4" > "$sample"
    got=$(sh tally.sh "$3" "$sample")
    [ "$got" = "$2" ] || { echo "FAIL: $1 is $got, not $2"; exit 1; }
    echo "ok: $1"
}

expect two-lines 2 lines 'one two\nthree\n'
expect no-lines 0 lines ''
