name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # Debian, because check-arm needs ARM packages that Ubuntu's archive lacks.
      image: python:3.11-bookworm
      # check-wheel needs SYS_ADMIN to take the network away from its test.
      options: --init --cap-add SYS_ADMIN
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    steps:
      - name: Make room for two installs of torch, which brings CUDA
        run: rm -rf /unused/*/*
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Let git clone the checkout, which another user owns
        run: git config --global --add safe.directory '*'
      - run: .ci/run
