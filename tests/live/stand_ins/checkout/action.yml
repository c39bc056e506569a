name: checkout
description: Clones the repository that the test made.
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ github.workspace }}
      run: git clone --quiet "$TEST_REPOSITORY" .
