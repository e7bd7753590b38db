name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      # The oldest Node that turnlog supports. The npm scripts take Node 24 with the runner's conda.
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: bash .ci/run
