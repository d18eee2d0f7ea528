name: adcp-grade
description: Grade an AdCP agent, and annotate the job with what failed
inputs:
  url:
    description: The agent. By default, the `url` of adcp-grade.toml.
  auth:
    description: The agent's token. Pass it from a secret.
  start:
    description: A command that serves the agent while it is graded.
  baseline:
    description: A baseline file of accepted failures and gaps.
  command:
    description: "`run` or `fuzz`."
    default: run
  args:
    description: More options, one word to a line, such as `--allow-http`.
  reports:
    description: The folder for result.json, report.html and junit.xml.
    default: adcp-reports
outputs:
  exit-code:
    description: The exit code of adcp-grade.
    value: ${{ steps.grade.outputs.exit-code }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install adcp-grade
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/adcp-grade"
        "$RUNNER_TEMP/adcp-grade/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/adcp-grade-home
        key: adcp-grade-${{ hashFiles('adcp-grade.toml') }}
    - id: grade
      name: Grade the agent
      shell: bash
      # Inputs reach the script as variables, so that none can be taken for shell code.
      env:
        ADCP_GRADE_HOME: ${{ runner.temp }}/adcp-grade-home
        INPUT_URL: ${{ inputs.url }}
        INPUT_AUTH: ${{ inputs.auth }}
        INPUT_START: ${{ inputs.start }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORTS: ${{ inputs.reports }}
      run: |
        grade="$RUNNER_TEMP/adcp-grade/bin/adcp-grade"
        words=("$INPUT_COMMAND")
        if [ -n "$INPUT_URL" ]; then words+=("$INPUT_URL"); fi
        if [ -n "$INPUT_AUTH" ]; then export ADCP_AUTH_TOKEN="$INPUT_AUTH"; fi
        if [ -n "$INPUT_START" ]; then words+=(--start "$INPUT_START"); fi
        if [ -n "$INPUT_BASELINE" ]; then words+=(--baseline "$INPUT_BASELINE"); fi
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<< "$INPUT_ARGS"
        for name in result.json report.html junit.xml; do
          rm -f -- "$INPUT_REPORTS/$name"
          words+=(--report "$INPUT_REPORTS/$name")
        done
        code=0
        "$grade" "${words[@]}" || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        if [ -f "$INPUT_REPORTS/result.json" ]; then
          "$grade" annotate "$INPUT_REPORTS/result.json"
        fi
        exit "$code"
