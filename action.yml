name: benchproof
description: Prove whether a change made it slower or hungrier, even on a noisy runner.
branding:
  icon: activity
  color: blue

inputs:
  command:
    description: A command line to measure. By default, the workloads of benchproof.toml.
    default: ""
  arguments:
    description: Further flags of `benchproof check`, quoted as for a shell. Nothing in them is expanded.
    default: ""
  base:
    description: The branch, tag or commit whose merge base is the baseline. By default, the target of the pull request, or the commit before the push.
    default: ""
  accept:
    description: Names of intended slowdowns, one a line.
    default: ""
  working-directory:
    description: The folder to work from.
    default: .
  artifact:
    description: The name of the artifact that keeps the run folder; empty for none. In a matrix, the job's index is added, for a second use in one job `-use2`, and the job's name if another job has taken it.
    default: benchproof
  token:
    description: For keeping one comment on the pull request up to date; empty for no comment.
    default: ${{ github.token }}
  python:
    description: A Python from 3.11 on, for benchproof's own environment.
    default: python3

outputs:
  status:
    description: The exit status of `benchproof check`.
    value: ${{ steps.check.outputs.status }}
  folder:
    description: The run folder, which also holds report.html, summary.md and junit.xml.
    value: ${{ steps.check.outputs.folder }}

# An input reaches a script only as a variable, so that nothing in it can become a command.
runs:
  using: composite
  steps:
    - name: Check the event
      shell: bash
      env:
        EVENT: ${{ github.event_name }}
      run: |
        if [[ $EVENT == pull_request_target ]]; then
          echo "::error::benchproof does not run on pull_request_target. That event checks out the target branch, so the request would not be measured, and its token is too strong for a request's code. Use pull_request."
          exit 2
        fi

    - name: Name this release
      id: release
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        python=$("$INPUT_PYTHON" -I -c 'import sys; print(sys.executable, sys.version)')
        cd "$GITHUB_ACTION_PATH"
        key=$({ echo "$python $RUNNER_TEMP"; find pyproject.toml src -type f | sort | xargs cksum; } | cksum)
        echo "key=${key%% *}" >>"$GITHUB_OUTPUT"

    - name: Restore benchproof
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/benchproof
        key: benchproof-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.key }}

    - name: Install benchproof
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        if [[ -x $RUNNER_TEMP/benchproof/bin/benchproof ]]; then exit; fi
        "$INPUT_PYTHON" -m venv "$RUNNER_TEMP/benchproof"
        "$RUNNER_TEMP/benchproof/bin/pip" install --quiet --no-compile "$GITHUB_ACTION_PATH"

    - name: Fetch the base
      id: base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BASE: ${{ inputs.base || github.base_ref || github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        # shellcheck source=/dev/null
        source "$GITHUB_ACTION_PATH/action/trust.sh"
        wanted=$INPUT_BASE
        if [[ $wanted =~ ^0*$ ]]; then wanted=$DEFAULT_BRANCH; fi  # a new branch has no "before"
        head=$(git rev-parse HEAD)
        fetch() {
          local own=()
          if [[ $(git rev-parse --is-shallow-repository) == true ]]; then own=("$1"); fi
          git fetch --quiet --no-tags ${own[@]+"${own[@]}"} -- origin "$wanted" ${own[@]+"$head"} &&
            git merge-base "$(git rev-parse FETCH_HEAD)" "$head"
        }
        present() {  # where git has no credentials, the clone may hold the base already
          git merge-base -- "origin/$wanted" "$head" || git merge-base -- "$wanted" "$head"
        }
        export GIT_TERMINAL_PROMPT=0
        if ! commit=$(fetch --depth=200 || fetch --unshallow || present); then
          echo "::error::cannot tell where this commit left the base; set the input 'base'"
          exit 2
        fi
        echo "commit=$commit" >>"$GITHUB_OUTPUT"

    # benchproof decides what in them still holds. They may hold secrets, and any fork could read
    # the cache of a branch, so only a pull request keeps them, which is for itself alone.
    - name: Restore the checkouts
      if: ${{ github.event_name == 'pull_request' }}
      uses: actions/cache@v4
      with:
        path: ~/.cache/benchproof
        key: benchproof-checkouts-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-${{ steps.base.outputs.commit }}

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE_COMMIT: ${{ steps.base.outputs.commit }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_ACCEPT: ${{ inputs.accept }}
      run: |
        # shellcheck source=/dev/null
        source "$GITHUB_ACTION_PATH/action/trust.sh"
        programs=$RUNNER_TEMP/benchproof/bin
        folder=$(mktemp -d "$RUNNER_TEMP/benchproof-run.XXXXXX")
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        # A later use in this job gets a comment and an artifact of its own.
        uses=("$RUNNER_TEMP"/benchproof-run.*)
        if ((${#uses[@]} > 1)); then echo "again=-use${#uses[@]}" >>"$GITHUB_OUTPUT"; fi
        words=(--out "$folder" --html "$folder/report.html" --markdown "$folder/summary.md" --junit "$folder/junit.xml")
        while read -r name; do
          name=${name%$'\r'}
          if [[ -n $name ]]; then words+=("--accept=$name"); fi
        done <<<"$INPUT_ACCEPT"
        split='import shlex, sys; sys.stdout.writelines(w + "\0" for w in shlex.split(sys.argv[1]))'
        "$programs/python" -I -c "$split" "$INPUT_ARGUMENTS" >"$RUNNER_TEMP/benchproof/words"
        while IFS= read -r -d '' word; do words+=("$word"); done <"$RUNNER_TEMP/benchproof/words"
        if [[ -n $INPUT_COMMAND ]]; then words+=(-- "$INPUT_COMMAND"); fi
        status=0
        "$programs/benchproof" check "$BASE_COMMIT" "${words[@]}" || status=$?
        echo "status=$status" >>"$GITHUB_OUTPUT"
        if [[ -f $folder/summary.md ]]; then cat "$folder/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"

    - name: Comment
      if: ${{ always() && inputs.token != '' && github.event.pull_request.number && steps.check.outputs.folder != '' }}
      continue-on-error: true
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        COMMENT_KEY: ${{ github.workflow }} ${{ github.job }} ${{ strategy.job-index }} ${{ inputs.artifact }}${{ steps.check.outputs.again }}
        FOLDER: ${{ steps.check.outputs.folder }}
      run: |
        "$RUNNER_TEMP/benchproof/bin/python" -I "$GITHUB_ACTION_PATH/action/comment.py" "$FOLDER/summary.md"

    - name: Keep the run folder
      id: keep
      if: ${{ always() && inputs.artifact != '' && steps.check.outputs.folder != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}${{ strategy.job-total > 1 && format('-{0}', strategy.job-index) || '' }}${{ steps.check.outputs.again }}
        path: ${{ steps.check.outputs.folder }}

    # All the jobs of a workflow share the names of artifacts.
    - name: Keep it under the job's name
      if: ${{ always() && steps.keep.outcome == 'failure' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}-${{ github.job }}-${{ strategy.job-index }}${{ steps.check.outputs.again }}
        path: ${{ steps.check.outputs.folder }}
