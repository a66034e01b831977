# Builds and tests the wheels and the sdists, and keeps them as artifacts. It publishes
# nothing. Each distribution's pyproject.toml says which wheels it has.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    name: ${{ matrix.distribution }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        distribution: [full, engine]
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        exclude:
          # torch has no wheels for Intel Macs.
          - { distribution: full, os: macos-15-intel }
    steps:
      - name: Make room for torch, which brings CUDA
        if: runner.os == 'Linux' && matrix.distribution == 'full'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install cibuildwheel==4.4.0
      # From the root, since the engine's sources and the test are above its folder.
      - run: python -m cibuildwheel ${{ matrix.distribution == 'engine' && 'engine' || '.' }}
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.distribution }}-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  sdists:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      NEURALCLS_REQUIRE_COMPILED: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install build
      - name: Make each sdist, and build a wheel from it alone
        run: |
          python -m build --outdir dist .
          python -m build --outdir dist engine
      - uses: actions/upload-artifact@v6
        with:
          name: sdists
          path: dist/*.tar.gz
          if-no-files-found: error
