# Copy this to .github/workflows/, and change the three values under `env`.
name: Consumers keep their waits

on:
  pull_request:
    paths: ["k8s/**", "recordings/**"]

permissions:
  contents: read

env:
  # Where pip gets AEPO from: a wheel that you built, or git+ and the address of your copy.
  AEPO: ./tools/aepo-0.1.0-py3-none-any.whl
  RECORDING: recordings/last-sale.csv
  MANIFESTS: k8s

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$AEPO"
      - name: Backtest the change
        run: |
          mkdir -p ".base/$MANIFESTS"
          aepo check "$RECORDING" "$MANIFESTS" --base ".base/$MANIFESTS" --max-wait 60s --format github
