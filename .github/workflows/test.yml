name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
          # Confined grading needs Linux, so these test what a learner runs.
          - os: macos-14
            paths: tests/course_lib tests/kernel/test_record.py tests/workspace/test_start.py solutions
          - os: windows-2022
            paths: tests/course_lib tests/kernel/test_record.py tests/workspace/test_start.py solutions
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # one test upgrades a course from the first release
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python run.py test ${{ matrix.paths }}
