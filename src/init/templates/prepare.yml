name: Prepare a stack
description: Installs the stack's tool, signs in to the cloud, and initialises the stack.

inputs:
  stack:
    description: One stack from `planward stacks --format matrix`, as JSON.
    required: true
<%- for cloud in it.clouds %>
  <@ cloud.input() @>:
    description: Who to sign in as, by OIDC.
    required: true
<%- endfor %>

runs:
  using: composite
  steps:
<%- if let Some(version) = it.tools.terraform %>
    - uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
      with:
        terraform_version: "<@ version @>"
        # The wrapper copies everything that Terraform prints into step outputs.
        terraform_wrapper: false
<% endif %>
<%- if let Some(version) = it.tools.tofu %>
    - uses: opentofu/setup-opentofu@a1320f892987e89d278cc92dc5adc984fb93aca4 # v2.0.2
      with:
        tofu_version: "<@ version @>"
        # The wrapper copies everything that OpenTofu prints into step outputs.
        tofu_wrapper: false
<% endif %>
<%- if let Some(version) = it.tools.terragrunt %>
    - name: Install Terragrunt
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        RELEASE: https://github.com/gruntwork-io/terragrunt/releases/download/v<@ version @>
      run: |
        curl --fail --silent --show-error --location --retry 3 --remote-name-all \
          "$RELEASE/terragrunt_linux_amd64" "$RELEASE/SHA256SUMS"
        grep ' terragrunt_linux_amd64$' SHA256SUMS | sha256sum --check
        sudo install terragrunt_linux_amd64 /usr/local/bin/terragrunt
<% endif %>
<%- for cloud in it.clouds %>
<%- match cloud %>
<%- when Cloud::Aws %>
    - uses: aws-actions/configure-aws-credentials@ec61189d14ec14c8efccab744f656cffd0e33f37 # v6.1.0
      with:
        role-to-assume: ${{ inputs.aws-role }}
        aws-region: ${{ env.AWS_REGION }}
<% when Cloud::Google %>
    - uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
      with:
        workload_identity_provider: ${{ env.GOOGLE_IDENTITY_PROVIDER }}
        service_account: ${{ inputs.google-account }}
<% when Cloud::Azure %>
    # Azure's provider and backend fetch the OIDC token themselves.
    - name: Sign in to Azure
      shell: bash
      env:
        CLIENT: ${{ inputs.azure-client }}
      run: | # zizmor: ignore[github-env] the value is a variable of the repository
        printf 'ARM_USE_OIDC=true\nARM_CLIENT_ID=%s\n' "$CLIENT" >>"$GITHUB_ENV"
<% endmatch %>
<%- endfor %>
    - name: Initialise
      shell: bash
      working-directory: ${{ fromJSON(inputs.stack).dir }}
      env:
        STACK: ${{ inputs.stack }}
      run: | # zizmor: ignore[github-env] whoever can set the variable files can run code here already
        tool=$(jq -r .tool <<<"$STACK")
        workspace=$(jq -r '.workspace // empty' <<<"$STACK")
<%- if it.tools.terragrunt.is_some() %>
        if [[ $tool == terragrunt ]]; then
          # It initialises when it plans, which may have to wait for its dependencies.
          [[ -z $workspace ]] || terragrunt run -- workspace select -or-create "$workspace"
        else
          "$tool" init
          [[ -z $workspace ]] || "$tool" workspace select -or-create "$workspace"
        fi
<%- else %>
        "$tool" init
        [[ -z $workspace ]] || "$tool" workspace select -or-create "$workspace"
<%- endif %>
        # Every plan in this job then reads the stack's variable files.
        files=$(jq -r --arg dir "$PWD" '.var_files | map("-var-file=\($dir)/\(.)") | @sh' <<<"$STACK")
        echo "TF_CLI_ARGS_plan=${TF_CLI_ARGS_plan:-} $files" >>"$GITHUB_ENV"
