name: statusgate
description: Lint CRD rules, validate manifests and run policy suites, with no cluster and no npm project
branding: { icon: check-circle, color: green }
inputs:
  args:
    description: >-
      The command to run, split at white space. With none, statusgate is only put on the PATH of later steps.
    default: ""
  working-directory:
    description: Where to run it
    default: .
  node-version:
    description: The Node that runs statusgate. Later steps of the job keep the Node that they had.
    default: "24"
runs:
  using: composite
  steps:
    # setup-node puts its Node first on the PATH. These links go in front of it again.
    - name: Keep the job's Node
      shell: bash
      run: |
        bin="$RUNNER_TEMP/statusgate-bin"
        mkdir -p "$bin"
        for name in node npm npx corepack; do
          found=$(command -v "$name") || continue
          [ "$found" = "$bin/$name" ] || ln -sf "$found" "$bin/$name"
        done
    - uses: actions/setup-node@v6
      with:
        node-version: ${{ inputs.node-version }}
        package-manager-cache: false
    - name: Build statusgate
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --no-audit --no-fund
        bin="$RUNNER_TEMP/statusgate-bin"
        mkdir -p "$bin"
        printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' "$(node -p process.execPath)" "$PWD/dist/statusgate.cjs" > "$bin/statusgate"
        chmod +x "$bin/statusgate"
        echo "$bin" >> "$GITHUB_PATH"
    - name: Run statusgate
      if: inputs.args != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Through the environment and with no globbing, so that the input is never read as shell code.
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -ra args <<< "${ARGS//$'\n'/ }"
        statusgate "${args[@]}"
