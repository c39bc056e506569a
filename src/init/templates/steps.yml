<# Steps and keys that several workflows share. #>

<% macro checkout(history) -%>
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
<%- if history %>
          fetch-depth: 0
<%- endif %>
          persist-credentials: false
<%- endmacro %>

<% macro install() -%>
      - uses: <@ it.action @>
        with:
          command: install
<%- endmacro %>

<% macro prepare(role) -%>
      - name: Prepare the stack
        uses: ./.github/actions/prepare-stack
        with:
          stack: ${{ toJSON(matrix.stack) }}
<%- for cloud in it.clouds %>
          <@ cloud.input() @>: ${{ vars.<@ cloud.variable(role) @> }}
<%- endfor %>
<%- endmacro %>

<% macro env() -%>
env:
  TF_IN_AUTOMATION: "true"
  TF_INPUT: "false"
<%- if let Some(server) = it.server %>
  PLANWARD_SERVER: <@ self::quoted(server) @>
<%- endif %>
<%- for cloud in it.clouds %>
<%- for name in cloud.settings() %>
  <@ name @>: ${{ vars.<@ name @> }}
<%- endfor %>
<%- endfor %>
<%- endmacro %>

<% macro stack_job() -%>
    runs-on: ubuntu-24.04
    defaults:
      run:
        shell: bash
        working-directory: ${{ matrix.stack.dir }}
    env:
      TOOL: ${{ matrix.stack.tool }}
<%- endmacro %>

<% macro id_token() -%>
<% if it.server.is_some() || !it.clouds.is_empty() %>
      id-token: write # to sign in by OIDC
<%- endif %>
<%- endmacro %>

<% macro record_permissions() -%>
<% if it.server.is_none() %>
      pull-requests: write # for the comment and the label
      statuses: write # for the record of reviews
<%- endif %>
<%- endmacro %>

<# An environment would put a deployment on the pull request for each stack and push. #>
<% macro outside_environment(role) -%>
<% if role == "PLAN" %> # zizmor: ignore[secrets-outside-env] any branch may plan<% endif %>
<%- endmacro %>

<% macro plan_inputs(role) -%>
          stack: ${{ matrix.stack.name }}
          working-directory: ${{ matrix.stack.dir }}
          tool: ${{ matrix.stack.tool }}
          plan: ${{ runner.temp }}/tfplan
          # Both secrets are optional: values to hide, one a line, and a key for fingerprints.
          redact: ${{ secrets.PLANWARD_REDACT }}<@ outside_environment(role) @>
          key: ${{ secrets.PLANWARD_KEY }}<@ outside_environment(role) @>
<%- endmacro %>

<% macro overdue_job() -%>
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      issues: write # for the stacks' issues
      statuses: write # for the record of checks
    steps:
      <@ checkout(false) @>
      - uses: <@ it.action @>
        with:
          command: drift
          args: --overdue
<%- endmacro %>
