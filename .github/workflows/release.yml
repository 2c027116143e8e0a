# A tag such as v0.2.0 builds the wheel and the source package, tries them, and publishes them.
# Started by hand on a branch, it publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    # The builder's C library decides how old a system the wheel runs on.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y git make
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make wheel
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test -f "dist/sunfleck-${GITHUB_REF_NAME#v}.tar.gz"
      - run: make test
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  try:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - { python: "3.10", package: whl, ttnn: ttnn }
          - { python: "3.11", package: whl }
          - { python: "3.12", package: whl, ttnn: ttnn }
          - { python: "3.13", package: whl }
          - { python: "3.12", package: tar.gz, ttnn: ttnn }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: >-
          scripts/try-install python "$PWD"/dist/*.${{ matrix.package }}
          komorebi metal ascendc catlass ${{ matrix.ttnn }}

  publish:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      contents: write
      id-token: write # PyPI trusts this workflow, so no token is stored.
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Make the release, with the changelog's first section
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk '/^## / { section++; next } section == 1' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" dist/* --notes-file notes.md
      - uses: pypa/gh-action-pypi-publish@release/v1
