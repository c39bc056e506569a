name: download-artifact
description: Copies back what was uploaded.
inputs:
  path:
    description: Where to.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        DESTINATION: ${{ inputs.path }}
      run: cp -r "$TEST_ARTIFACTS" "$DESTINATION"
