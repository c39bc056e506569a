<%- import "steps.yml" as steps -%>
# Plans every stack each day, with the read-only role, and keeps an issue open for each that drifts.
name: planward drift

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions: {}

<@ steps::env() @>

jobs:
  stacks:
    name: Find the stacks
    if: github.ref_name == '<@ it.branch @>'
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      stacks: ${{ steps.find.outputs.stacks }}
    steps:
      <@ steps::checkout(false) @>
      <@ steps::install() @>
      - id: find
        run: planward stacks --format matrix >>"$GITHUB_OUTPUT"

  drift:
    name: Check ${{ matrix.stack.name }}
    needs: stacks
    if: needs.stacks.outputs.stacks != '[]'
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(needs.stacks.outputs.stacks) }}
    concurrency:
      group: planward-drift-${{ matrix.stack.name }}
    permissions:
      contents: read
      <@- steps::id_token() @>
<%- if it.server.is_none() %>
      issues: write # for the stack's issue
      statuses: write # to record the check
<%- endif %>
    <@ steps::stack_job() @>
    steps:
      <@ steps::checkout(false) @>
      <@ steps::prepare("PLAN") @>
      - name: Plan
        id: plan
        run: |
          "$TOOL" plan -lock=false -out="$RUNNER_TEMP/tfplan" >/dev/null
      - name: Report drift
        uses: <@ it.action @>
        with:
          command: drift
          <@ steps::plan_inputs("PLAN") @>
      - name: Report that there is no plan
        if: failure() && steps.plan.outcome != 'success'
        uses: <@ it.action @>
        with:
          command: drift
          stack: ${{ matrix.stack.name }}
          args: --failed
<%- if it.server.is_none() %>

  overdue:
    name: Look for checks that have stopped
    needs: drift
    if: ${{ !cancelled() && github.ref_name == '<@ it.branch @>' }}
    <@ steps::overdue_job() @>
<%- endif %>
