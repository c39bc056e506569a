name: upload-artifact
description: Copies a file to where the test can see it.
inputs:
  name:
    description: The artifact's name.
  path:
    description: The file.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FILE: ${{ inputs.path }}
      run: mkdir -p "$TEST_ARTIFACTS/$NAME" && cp -r "$FILE" "$TEST_ARTIFACTS/$NAME"
