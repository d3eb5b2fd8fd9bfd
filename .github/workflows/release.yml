# Builds an archive and a wheel on each system, and keeps them only if they install there and run a task.
# A tag attaches them to a draft release, which a person publishes. Nothing goes to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs a glibc about as new as the one that it is built with, so Linux builds on Debian 12.
          - { runner: ubuntu-24.04, image: "buildpack-deps:bookworm" }
          - { runner: ubuntu-24.04-arm, image: "buildpack-deps:bookworm" }
          - { runner: macos-15-intel, image: "" }
          - { runner: macos-15, image: "" }
    name: ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    # With no image, the job runs on the runner itself. The sandbox needs the privileges.
    container:
      image: ${{ matrix.image }}
      options: --privileged
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Build, install and run
        run: cargo xtask test-install --way archive,wheel
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/dist/workhorse*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./workhorse*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
