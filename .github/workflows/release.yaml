name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  archive:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      matrix:
        os: [linux, darwin]
        architecture: [amd64, arm64]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - run: make dist RELEASE="$GITHUB_REF_NAME" NODE_ARCHITECTURES='amd64 arm64'
        env:
          GOOS: ${{ matrix.os }}
          GOARCH: ${{ matrix.architecture }}
      - if: matrix.os == 'linux' && matrix.architecture == 'amd64'
        run: ci/action/test dist "$GITHUB_REF_NAME" '--tags @founding --time-scale 2'
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.os }}-${{ matrix.architecture }}
          path: dist/*.tar.gz*

  publish:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Push the reference's image, for both architectures
        if: vars.IMAGE_REPOSITORY != ''
        env:
          REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          archive=olmconform-$GITHUB_REF_NAME-linux-amd64
          tar -xzf "$archive.tar.gz"
          docker login "${REPOSITORY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          "$archive/olmconform" images olm-reference:latest --tag "$REPOSITORY:$GITHUB_REF_NAME" --push
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz ./*.sha256 --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
