# Tries the recipe on the real Paddle tag, as far as an ordinary runner can go: no GPU, and no full build.
name: real-tag
on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"
  pull_request:
    paths: [patches/**, build-manifest.env, .github/workflows/real-tag.yml]
permissions:
  contents: read
jobs:
  early-build:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # `go tool` exits 0 when it is killed by a signal. The compiled binary does not.
      - run: CGO_ENABLED=0 go tool mage -compile "$PWD/model-paddle"
      # A `container:` job would pull the image before there is room for it.
      - name: Start AMD's ROCm image
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/share/swift /usr/local/.ghcup /opt/ghc /opt/hostedtoolcache/CodeQL
          mkdir "$RUNNER_TEMP/cache"
          docker run --detach --init --name rocm --volume "$PWD:/src" --workdir /src \
            --volume "$RUNNER_TEMP/cache:/cache" --env MODEL_PADDLE_CACHE=/cache \
            rocm/dev-ubuntu-24.04:7.2-complete sleep infinity
          docker exec rocm sh -ec 'apt-get update
            apt-get install -y git make patch g++ ccache libstdc++-14-dev python3.12-dev python3.12-venv'
      # Status 2 is "done with warnings": an optional group did not match, and the output names it.
      - name: prepare
        run: docker exec rocm ./model-paddle prepare || [ $? = 2 ]
      - name: configure
        run: docker exec rocm ./model-paddle configure || [ $? = 2 ]
      - name: Third parties and patched files
        run: docker exec rocm ./model-paddle build -early -keepGoing || [ $? = 2 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: logs
          path: ${{ runner.temp }}/cache/work/*/logs
