repo:
  name: tally
services:
  ".":
    lint: sh -n tally.sh
    test: sh test.sh
