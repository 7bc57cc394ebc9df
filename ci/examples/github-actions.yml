# Copy to .github/workflows/. It fails only on findings that known.toml lacks, and on
# a regression against the last commit that was timed.
name: opdiff
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      # A wheel that you have built: see docs/installing.md.
      - run: pipx install ./tools/opdiff-*.whl
      - run: >-
          opdiff test -t onnxruntime --cases 20000 --shard ${{ matrix.shard }}/2
          --baseline known.toml -o out
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: out

  report:
    needs: test
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: pipx install ./tools/opdiff-*.whl
      - uses: actions/download-artifact@v4
        with:
          path: shards
      - run: opdiff report shards -o matrix.html -o matrix.md -o junit.xml
      - run: cat matrix.md >>"$GITHUB_STEP_SUMMARY"
        if: always()
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: |
            matrix.html
            junit.xml

  bench:
    runs-on: ubuntu-24.04
    # One job at a time adds to a branch's history.
    concurrency: bench-${{ github.ref }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install ./tools/opdiff-*.whl
      # Install the build that you want to track.
      - run: python3 -m venv backend && backend/bin/pip install ./dist/*.whl
      # A branch starts from the default branch's latest history.
      - uses: actions/cache/restore@v4
        id: history
        with:
          path: opdiff-bench.db
          key: bench-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: bench-
      # Runners differ in speed, so each time is stored as a ratio to one pinned release.
      - run: >-
          opdiff bench run -t onnxruntime:python=backend/bin/python --control onnxruntime@1.20.1
          --machine ubuntu-24.04 --label "${GITHUB_SHA::8}"
      - run: opdiff bench compare --previous "${GITHUB_SHA::8}" --markdown bench-compare.md
        if: ${{ !cancelled() && steps.history.outputs.cache-matched-key }}
      - run: opdiff bench history --markdown bench-history.md && cat bench-*.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && github.event_name == 'push' }}
        with:
          path: opdiff-bench.db
          key: ${{ steps.history.outputs.cache-primary-key }}
