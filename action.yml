name: Ramet
description: Fail a pull request that measures worse, or search for a gain and open a pull request with it.

inputs:
  mode:
    description: "`gate` compares a pull request with its base. `search` runs Ramet and opens a pull request."
    default: gate
  config:
    description: The config file, if it is not ramet.toml at the top of the repository.
  minutes:
    description: The time limit. A gate has 5 minutes by default, and a search has the config's budget.
  usd:
    description: The limit in dollars for a search, in place of the config's.
  fail-on:
    description: The verdicts that fail the gate, with spaces between them.
    default: worse
  tolerance:
    description: The largest difference that the gate counts as none.
    default: 2%
  extras:
    description: Ramet's optional dependencies to install, such as `tune,gepa`.
  token:
    description: Fetches the base, pushes the branch and opens the pull request.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`better`, `worse`, `same` or `undecided` for a gate. `improved`, `unproven` or `unchanged` for a search."
    value: ${{ steps.measure.outputs.verdict }}
  pull-request:
    description: The address of the pull request that a search opened.
    value: ${{ steps.publish.outputs.pull-request }}

# Values reach the steps as variables, never as part of a script.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false
    - id: install
      shell: bash
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/ramet"
        "$RUNNER_TEMP/ramet/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH${INPUT_EXTRAS:+[$INPUT_EXTRAS]}"
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_EXTRAS: ${{ inputs.extras }}
    - id: prepare
      shell: bash
      run: '"$RUNNER_TEMP/ramet/bin/python" -I -m ramet.ui.github prepare'
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_MODE: ${{ inputs.mode }}
    # The only step that runs seats and the project's code. It has no token.
    - id: measure
      if: ${{ !steps.prepare.outputs.skip }}
      shell: bash
      run: '"$RUNNER_TEMP/ramet/bin/python" -I -m ramet.ui.github measure'
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_MINUTES: ${{ inputs.minutes }}
        INPUT_USD: ${{ inputs.usd }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TOLERANCE: ${{ inputs.tolerance }}
        INPUT_BASE: ${{ steps.prepare.outputs.base }}
    - id: publish
      if: ${{ steps.measure.outputs.run }}
      shell: bash
      run: '"$RUNNER_TEMP/ramet/bin/python" -I -m ramet.ui.github publish'
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_RUN: ${{ steps.measure.outputs.run }}
