name: olmconform
description: Judge an implementation of Operator Lifecycle Manager v0, or check an operator's bundles
inputs:
  version:
    description: The release to fetch, by its tag. The default is the ref that names this action
    default: ""
  command:
    description: run, check or merge
    default: run
  args:
    description: The command's arguments. Quotes group words; nothing is expanded
    default: ""
  report-dir:
    description: The folder for the reports
    default: olmconform-report
  releases:
    description: The URL that has a folder for each release. The default is that of this action's repository
    default: ""
outputs:
  exit-status:
    description: The command's exit status. The step fails unless it is 0
    value: ${{ steps.olmconform.outputs.exit-status }}
runs:
  using: composite
  steps:
    - id: olmconform
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action/run"'
      env:
        INPUT_VERSION: ${{ inputs.version || github.action_ref }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT_DIR: ${{ inputs.report-dir }}
        INPUT_RELEASES: ${{ inputs.releases || format('{0}/{1}/releases/download', github.server_url, github.action_repository) }}
