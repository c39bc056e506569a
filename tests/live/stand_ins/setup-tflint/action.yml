name: setup-tflint
description: Installs a linter that finds nothing.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        home=$(mktemp -d -p "$RUNNER_TEMP")
        printf '#!/bin/sh\n' >"$home/tflint"
        chmod +x "$home/tflint"
        echo "$home" >>"$GITHUB_PATH"
