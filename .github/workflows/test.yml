name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # scripts/test installs PostgreSQL and pgvector with it. Windows tests SQLite alone.
      - if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/test
        shell: bash

  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: astral-sh/setup-uv@v6
      - run: uv run python -m benchmarks.postgres
      - run: scripts/test-floors -n 3

  first-command:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # Each system's own shell: PowerShell on Windows.
      - run: scripts/byheart${{ runner.os == 'Windows' && '.cmd' || '' }} setup --yes

  manifests:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - run: pipx run check-jsonschema --schemafile "$(jq -r '."$schema"' server.json)" server.json
      - run: npx --yes @anthropic-ai/claude-code plugin validate --strict .claude-plugin/plugin.json
      - run: npx --yes @anthropic-ai/claude-code plugin validate --strict .claude-plugin/marketplace.json
