# What is too slow for each change.
name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    uses: ./.github/workflows/parts.yml
    with:
      parts: '["temporal", "soak", "install"]'
      minutes: 360
