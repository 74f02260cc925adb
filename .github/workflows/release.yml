name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, platform: linux-x86_64 }
          - { os: ubuntu-22.04-arm, platform: linux-arm64 }
          - { os: macos-latest, platform: macos-arm64 }
          - { os: windows-latest, platform: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      SUFFIX: ${{ matrix.suffix }}
      PACKAGE: cabinet-${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --release -p decision-brain -p magi-board -p dag-memory
      - name: Run each demo, and pack
        run: |
          mkdir "$PACKAGE"
          cp README.md LICENSE-APACHE LICENSE-MIT "$PACKAGE"
          # The PDF reader has fonts built in, whose notice must go with a binary.
          cp "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/hayro-font-*/assets/LICENSE_FOXIT "$PACKAGE"
          for server in decision-brain magi-board dag-memory; do
            cp "target/release/$server$SUFFIX" "$PACKAGE"
            "$PACKAGE/$server$SUFFIX" demo
          done
          tar -czf "$PACKAGE.tar.gz" "$PACKAGE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.PACKAGE }}
          path: ${{ env.PACKAGE }}.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum cabinet-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes cabinet-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
