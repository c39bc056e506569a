name: setup-opentofu
description: OpenTofu is on PATH already.
runs:
  using: composite
  steps:
    - shell: bash
      run: tofu version
