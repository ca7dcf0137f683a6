# Tests and packages ctx on each system. A tag such as v0.8.0 also publishes the result.
name: Release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  CTX_RELEASE_URL: ${{ vars.CTX_RELEASE_URL || format('{0}/{1}/releases/latest/download', github.server_url, github.repository) }}
  CTX_NPM_PACKAGE: ${{ vars.CTX_NPM_PACKAGE }}

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, because a build needs at least the glibc that it was made with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - name: Test, with no release address baked in
        run: env -u CTX_RELEASE_URL cargo test --locked
      - run: scripts/release.sh
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  extension:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci && npm run check && npm run package
        working-directory: plugins/editor
      - uses: actions/upload-artifact@v4
        with:
          name: extension
          path: plugins/editor/*.vsix

  publish:
    if: github.ref_type == 'tag'
    needs: [binary, extension]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: parts
      - name: Join the parts into one release
        run: |
          mkdir dist
          cp parts/*/*.tar.gz parts/extension/*.vsix parts/ubuntu-22.04/install.* dist
          # Every part has the same main npm package.
          for part in parts/*/ctx-npm-*.tgz; do cp "$part" dist; done
          cat parts/*/checksums.txt > dist/checksums.txt
          cd dist && sha256sum --check checksums.txt
      - name: Check that the tag names this version
        run: test -f "dist/ctx-${GITHUB_REF_NAME#v}-x86_64-unknown-linux-gnu.tar.gz"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          case $GITHUB_REF_NAME in *-*) prerelease=true ;; *) prerelease=false ;; esac
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes --prerelease="$prerelease"

  npm:
    if: github.ref_type == 'tag' && vars.CTX_NPM_PACKAGE != ''
    needs: publish
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: parts
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish the programs, and then the package that depends on them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          case $version in *-*) tag=next ;; *) tag=latest ;; esac
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in parts/*/"ctx-npm-$version"-*.tgz "parts/ubuntu-22.04/ctx-npm-$version.tgz"; do
            npm publish "./$package" --access public --tag "$tag"
          done
