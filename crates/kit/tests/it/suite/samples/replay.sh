#!/bin/sh
# Stands in for a test runner: prints the sample $SAMPLE, writes its report where the arguments ask, and exits with $CODE.
echo "$(basename "$0") $*" >>"$CALLS"
for word in "$@"; do
  case $word in
    */report) [ -f "$SAMPLE.report" ] && sed "s|@DIR@|$PWD|g" "$SAMPLE.report" >"${word#*=}" ;;
  esac
done
sed "s|@DIR@|$PWD|g" "$SAMPLE.txt"
exit "$CODE"
