name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_TERM_COLOR: always

jobs:
  # Each stage of `.ci/run`, with a cache of its own.
  checks:
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, test, web, usd, outside, determinism, releases, builds, scaling, simulation, install]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # The releases are built from their commits.
          fetch-depth: 0
      # Pinned, so that a new lint in a new Rust does not fail an unrelated change.
      - run: rustup toolchain install 1.95.0 --profile default && rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.stage }}
      - run: .ci/run ${{ matrix.stage }}

  # `checks` does this on Linux.
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal --no-self-update
      - run: rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      # Every crate in crates/, so USD, QUIC and the `renew` binary too.
      - run: cargo test --locked --no-fail-fast

  determinism:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # The newest Rust, since a new compiler must not move a digest either.
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: rustup default stable
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask determinism
      - run: cargo xtask relabel
