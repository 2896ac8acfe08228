"""The steps of the GitHub Action in action.yml. Each is run as `python -m ramet.ui.github STEP`."""
