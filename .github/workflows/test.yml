name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  debian:
    name: All checks on Debian
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: python:3.11-bookworm
      # The tests make namespaces, and need a first process that collects orphans.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  # These machines are used as they come, so tests that need bubblewrap or an agent skip. CI would forbid that.
  stock:
    name: Tests with ${{ matrix.backend }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            backend: landlock
            tests: tests/workspace/sandbox
          - os: macos-15
            backend: seatbelt
            tests: tests
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the back end works and enforces what it claims
        run: make test ARGS=tests/workspace/sandbox/test_conformance.py
        env:
          RAMET_TEST_SANDBOX: ${{ matrix.backend }}
      - name: Run the tests
        if: ${{ !cancelled() }}
        run: env -u CI make test ARGS=${{ matrix.tests }}
