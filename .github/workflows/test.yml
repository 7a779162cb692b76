# Everything that needs no GPU.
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
  check:
    name: ci/${{ matrix.script }}
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # The default profile forbids the setarch below.
      options: --init --security-opt seccomp=unconfined
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        script: [test, fuzz, lint, package]
    steps:
      # Without Git, the next step gives a plain folder, and ci/lint finds no files in it.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # GCC 12's sanitizers cannot start under the wide address randomisation of newer kernels.
      - run: setarch --addr-no-randomize ci/${{ matrix.script }}
