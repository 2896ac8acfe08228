# Fails a pull request that measures worse than its base.
name: Performance

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Install here what the commands in your ramet.toml need.
      - uses: OWNER/ramet@main # the repository from which you got Ramet
        with:
          tolerance: 5%
