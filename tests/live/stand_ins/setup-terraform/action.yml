name: setup-terraform
description: Lays out a wrapper as the real one does. This wrapper spoils the output.
inputs:
  terraform_wrapper:
    description: Whether to install the wrapper.
    default: "true"
runs:
  using: composite
  steps:
    - if: inputs.terraform_wrapper == 'true'
      shell: bash
      run: |
        home=$(mktemp -d -p "$RUNNER_TEMP")
        ln -s "$(command -v terraform)" "$home/terraform-bin"
        printf '#!/bin/sh\necho "wrapped: $*"\nexec terraform-bin "$@"\n' >"$home/terraform"
        chmod +x "$home/terraform"
        echo "$home" >>"$GITHUB_PATH"
        echo "TERRAFORM_CLI_PATH=$home" >>"$GITHUB_ENV"
