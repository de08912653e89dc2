name: Verdict
description: Run a Verdict manifest against a preview URL, with annotations, a job summary and reports.
branding:
  icon: check-circle
  color: green

inputs:
  url:
    description: The URL of the preview.
    required: true
  target:
    description: The target that lives at that URL. For several, separate their names with spaces.
    required: true
  manifest:
    description: The manifest's files or folders, one on each line.
    default: verdict.yaml
  environment:
    description: The environment description. Without it, verdict.env.yaml is used if there is one.
    default: ""
  args:
    description: More arguments for `verdict run`. They are split at white space, and no shell reads them.
    default: ""
  comment:
    description: "`true` keeps the run's summary in one comment on the pull request. It never changes the step's result."
    default: "false"
  token:
    description: The token for the comment. It needs the permission `pull-requests` to write.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 green, 1 red, 2 invalid input, 3 nothing ran or a test that should have run was skipped, 4 incomplete.
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The folder with results.json, report.html, junit.xml, results.sarif and summary.md.
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Build Verdict
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build

    - name: Run the manifest
      id: run
      shell: bash
      # Inputs reach the script only as variables, so that no input can become a command.
      env:
        INPUT_URL: ${{ inputs.url }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a targets <<< "$INPUT_TARGET" || true
        read -r -d '' -a extra <<< "$INPUT_ARGS" || true
        IFS=$'\n' read -r -d '' -a manifests <<< "$INPUT_MANIFEST" || true

        # GitHub does not enforce `required`, and without these the run would check some other deployment.
        if [ -z "$INPUT_URL" ] || [ "${#targets[@]}" -eq 0 ]; then
          echo '::error title=Verdict::The inputs url and target must not be empty.'
          echo 'exit-code=2' >> "$GITHUB_OUTPUT"
          exit 2
        fi

        reports=$(mktemp -d "$RUNNER_TEMP/verdict-XXXXXX")
        flags=(--trigger deploy --output "$reports/results.json" --artifacts "$reports/screenshots")
        for target in "${targets[@]}"; do flags+=(--target "$target=$INPUT_URL"); done
        if [ -n "$INPUT_ENVIRONMENT" ]; then flags+=(--env "$INPUT_ENVIRONMENT"); fi
        for report in html=report.html junit=junit.xml sarif=results.sarif markdown=summary.md; do
          flags+=(--report "${report%%=*}=$reports/${report#*=}")
        done

        code=0
        node "$GITHUB_ACTION_PATH/bin/verdict.js" run "${flags[@]}" --report github=- "${extra[@]}" -- "${manifests[@]}" || code=$?

        if [ -f "$reports/summary.md" ]; then cat "$reports/summary.md" >> "$GITHUB_STEP_SUMMARY"; fi
        printf 'exit-code=%s\nreports=%s\n' "$code" "$reports" >> "$GITHUB_OUTPUT"
        exit "$code"

    # A step of its own, so that the tests and their targets' commands are not given the token.
    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.run.outputs.reports != '' }}
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        REPORTS: ${{ steps.run.outputs.reports }}
      run: |
        GITHUB_TOKEN=$INPUT_TOKEN node "$GITHUB_ACTION_PATH/bin/verdict.js" comment "$REPORTS/results.json" ||
          echo '::warning title=Verdict::The comment could not be written.'
