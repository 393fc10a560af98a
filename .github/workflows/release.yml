# Pushing a tag vX.Y.Z drafts a release with the executables, the npm tarball and the chart, and pushes the image.
# The tag is also the version of the action.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yml

  version:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: ./
      - name: The tag, the package and the chart have one version
        run: |
          test "v$(statusgate --version)" = "$GITHUB_REF_NAME"
          grep -qx "appVersion: ${GITHUB_REF_NAME#v}" charts/statusgate/Chart.yaml

  executable:
    needs: [test, version]
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - run: npm run build:executable
      - run: release/statusgate-* test policies
      - uses: actions/upload-artifact@v6
        with:
          name: executable-${{ matrix.os }}
          path: release/

  publish:
    needs: executable
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          path: release
          merge-multiple: true
      - run: npm ci && npm pack --pack-destination release
      - name: Push the image, and package a chart that names it
        env:
          # A repository variable, such as the host of GitHub's own container registry.
          REGISTRY: ${{ vars.REGISTRY }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          image="${REGISTRY:?set the repository variable REGISTRY}/${GITHUB_REPOSITORY,,}"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<< "$PASSWORD"
          docker buildx create --use
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$image:${GITHUB_REF_NAME#v}" --push .
          sed -i "s|^  repository: statusgate\$|  repository: $image|" charts/statusgate/values.yaml
          helm package charts/statusgate --destination "$RUNNER_TEMP"
          mv "$RUNNER_TEMP"/statusgate-*.tgz "release/statusgate-chart-${GITHUB_REF_NAME#v}.tgz"
      - name: Draft the release
        working-directory: release
        run: |
          sha256sum statusgate-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
