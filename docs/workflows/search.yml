# Searches once a week, and opens a pull request if it proves a gain.
name: Search

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: ramet-search

jobs:
  search:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Install here what the commands and seats in your ramet.toml need.
      - uses: OWNER/ramet@main # the repository from which you got Ramet
        with:
          mode: search
          minutes: 60
          usd: 10
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
