# Copy this to .github/workflows/planlab.yml, and change ENGINE to yours.
# It replays the corpus in testdata/planlab on each push, and fuzzes each night.
name: planlab
on:
  push:
  schedule:
    - cron: "0 2 * * *"
permissions:
  contents: read
env:
  ENGINE: sqlite
jobs:
  corpus:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.27"
      - run: go install github.com/planlab/planlab/cmd/planlab@latest
      - run: planlab corpus testdata/planlab --engine "$ENGINE" --format junit > planlab.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: planlab-junit
          path: planlab.xml
  fuzz:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.27"
      - run: go install github.com/planlab/planlab/cmd/planlab@latest
      - run: >
          planlab fuzz --engine "$ENGINE" --seed "$GITHUB_RUN_NUMBER" --shard ${{ matrix.shard }}/2
          --time 30m --corpus testdata/planlab --out findings
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings-${{ matrix.shard }}
          path: findings
