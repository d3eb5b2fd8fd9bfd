#!/bin/sh
# Counts things in a file.
set -eu

usage() {
    echo "usage: tally.sh lines FILE" >&2
    exit 2
}

[ $# -eq 2 ] || usage
case $1 in
    lines) flag=-l ;;
    *) usage ;;
esac
[ -f "$2" ] || { echo "tally: no such file: $2" >&2; exit 1; }
wc "$flag" < "$2" | tr -d ' '
