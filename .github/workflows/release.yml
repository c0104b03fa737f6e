name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      matrix:
        # Each builds for its own platform, since the archive's man page comes from running the program.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal
          rustup default 1.95.0
      - name: The tag is the version, and the repository has its address
        run: |
          grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -qxF "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
      - run: cargo xtask dist
      - run: cargo xtask try-dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

  # Zig links it on Linux, as for the tests under Wine. Windows itself then tries the packages.
  build-windows:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal
          rustup default 1.95.0
      - run: cargo xtask dist windows
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: target/dist
          if-no-files-found: error

  try-windows:
    needs: build-windows
    runs-on: windows-2025
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal
          rustup default 1.95.0
      - uses: actions/download-artifact@v4
        with:
          name: windows
          path: target/dist
      - run: cargo xtask try-dist windows

  publish:
    needs: [build, try-windows]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      # npm and PyPI know this workflow as a trusted publisher, so it holds no token.
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Gather one copy of each file
        run: |
          mkdir files wheels
          find built -type f ! -name SHA256SUMS -exec cp {} files \;
          cp files/*.whl wheels
          (cd files && sha256sum -- * > ../SHA256SUMS)
      - name: Publish to npm, the platforms first
        run: |
          version=${GITHUB_REF_NAME#v}
          for package in files/lspsteer-*-"$version".tgz files/lspsteer-"$version".tgz files/pi-lspsteer-"$version".tgz; do
            npm publish --access public "./$package"
          done
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - name: Publish the release with its checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes files/* SHA256SUMS
