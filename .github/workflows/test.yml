---
# This workflow has not run yet. Nor have the sanity tests that need the internet, or the test of the real warp.
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: 17 4 * * 1

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Run every test
        run: sudo env "PATH=$PATH" scripts/test

  sanity:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        core: ["2.19", "2.21"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build and install the collection
        run: |
          pip install "ansible-core~=${{ matrix.core }}.0"
          ansible-galaxy collection build
          ansible-galaxy collection install shakedown-fleet-*.tar.gz
      - name: Run the full sanity suite
        run: |
          cd ~/.ansible/collections/ansible_collections/shakedown/fleet
          # These are not shipped as an ignore file, because Galaxy warns of one and ansible-lint refuses it.
          install -D -m 644 "$GITHUB_WORKSPACE/tests/sanity/pylint-exceptions.txt" \
            "tests/sanity/ignore-${{ matrix.core }}.txt"
          ansible-test sanity --docker --color

  real-warp:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install MinIO, and warp with the collection's role
        run: |
          scripts/prepare.py dev demo
          .venv/bin/ansible localhost -m ansible.builtin.include_role -a name=shakedown.fleet.warp \
            -e shakedown_install=true
      - name: Test the real warp, and fail if that was skipped
        run: |
          .venv/bin/pytest -rs tests/integration/test_real_warp.py | tee "$RUNNER_TEMP/warp.log"
          ! grep SKIPPED "$RUNNER_TEMP/warp.log"
