# Runs parts of .ci/run side by side, one job each.
name: Parts

on:
  workflow_call:
    inputs:
      parts:
        description: Their names, as a JSON list
        type: string
        required: true
      minutes:
        description: The time limit of each
        type: number
        required: true

permissions:
  contents: read

jobs:
  part:
    name: ${{ matrix.part }}
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(inputs.parts) }}
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.minutes }}
    steps:
      - uses: actions/checkout@v6
        with:
          # `cargo install --git` cannot fetch from a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.part }}
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      # The sandbox, and the tests' network namespace, are made inside a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install what needs root
        if: matrix.part == 'real'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends ffmpeg
      - run: bash .ci/run "$PART"
        env:
          PART: ${{ matrix.part }}
          # Outside `target`, which the cache action prunes.
          WORKHORSE_REAL_TOOLS: ${{ runner.temp }}/tools
