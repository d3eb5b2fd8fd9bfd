#!/bin/sh
set -eu
sample=$(mktemp)
trap 'rm -f "$sample"' EXIT

# expect COUNT WHAT TEXT
expect() {
    printf '%b' "$3" > "$sample"
    got=$(sh tally.sh "$2" "$sample")
    [ "$got" = "$1" ] || { echo "FAIL: $2 of '$3' is $got, not $1"; exit 1; }
    echo "ok: $2 is $1"
}

expect 2 lines 'one two\nthree\n'
expect 0 lines ''
