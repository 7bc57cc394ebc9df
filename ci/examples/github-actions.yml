# Copy to .github/workflows/. It fails only on findings that known.toml lacks.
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
