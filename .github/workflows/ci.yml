name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # Built once, against the oldest C library that any row has.
  driver:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    outputs:
      jobs: ${{ steps.list.outputs.jobs }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --release --locked --package rocclr-opencl --package rocclr-test-hsa
      - uses: actions/upload-artifact@v4
        with:
          name: driver
          path: target/release/librocclr_*.so
      - id: list
        run: echo "jobs=$(ci/matrix full --workflow-jobs)" >> "$GITHUB_OUTPUT"

  emulated:
    name: ${{ matrix.target }}, comgr ${{ matrix.comgr }}
    needs: driver
    runs-on: ubuntu-latest
    container: ${{ matrix.container }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.driver.outputs.jobs) }}
    steps:
      - run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates piglit python3 ${{ matrix.packages }}
      - uses: actions/checkout@v4
      - if: ${{ !matrix.packages }}
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: ${{ !matrix.packages }}
        run: ci/setup
      - uses: actions/download-artifact@v4
        with:
          name: driver
      - run: ci/matrix full --target ${{ matrix.target }} --comgr ${{ matrix.comgr }} --libraries .

  # Set the repository variable GPU_RUNNERS to a list such as ["gfx90a", "gfx1100"]. Each is the label
  # of a runner that has that GPU, ROCm's HSA runtime, piglit and a comgr from ci/matrix.toml.
  # A pull request's code never runs on them.
  hardware:
    name: ${{ matrix.target }}, real
    if: vars.GPU_RUNNERS != '' && github.event_name != 'pull_request'
    needs: driver
    runs-on: [self-hosted, linux, '${{ matrix.target }}']
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(vars.GPU_RUNNERS) }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: driver
      - run: ci/matrix full --target ${{ matrix.target }} --features rocr-gpu --libraries .
