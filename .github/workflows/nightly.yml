# Builds the bundle on an ordinary runner, and runs it on one that has a GPU. See docs/nightly.md.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

jobs:
  bundle:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ci/bundle
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: build/misfire-nightly.tar.gz
          if-no-files-found: error
          retention-days: 7

  validate:
    needs: bundle
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 20
    steps:
      - name: Clear what the last run left
        run: rm -rf misfire-nightly misfire-nightly.tar.gz results
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - run: tar -xzf misfire-nightly.tar.gz
      - run: misfire-nightly/ci/nightly --out results
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' results/summary.txt >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
