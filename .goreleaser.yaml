# goreleaser release --snapshot --clean builds the archives in dist/. They have every engine but the embedded DuckDB, which needs cgo.
version: 2
project_name: planlab
builds:
  - main: ./cmd/planlab
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  - files: [README.md, LICENSE, CHANGELOG.md, docs/*, examples/*, corpus/cases/**/*]
    format_overrides:
      - goos: windows
        formats: [zip]
changelog:
  disable: true
