name: navfit
description: Gate a router against the state that the pull request's base accepted.

inputs:
  config:
    description: The config, from the repository's top.
    default: navfit.toml
  baseline:
    description: >-
      `base` compares with the baseline of the pull request's base, so that no change accepts
      itself. `head` compares with the one that is checked out, as any other event does.
    default: base
  extras:
    description: navfit's extras, such as `http,parquet`.
    default: ""
  python:
    description: The Python to install navfit into, which a router's function runs in.
    default: python3
  artifact:
    description: The name of the uploaded reports. Each use in one workflow needs its own.
    default: navfit-report

outputs:
  verdict:
    description: "`pass`, `fail`, `no_verdict` or `measured`; empty where navfit could not evaluate."
    value: ${{ steps.gate.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: install
      name: Install navfit
      shell: bash
      env:
        NAVFIT_PYTHON: ${{ inputs.python }}
        NAVFIT_EXTRAS: ${{ inputs.extras }}
      run: |
        "$NAVFIT_PYTHON" -m pip install --quiet "$GITHUB_ACTION_PATH${NAVFIT_EXTRAS:+[$NAVFIT_EXTRAS]}"
        # A cached kernel counts only if it is newer than its source, and the key covers the source.
        "$NAVFIT_PYTHON" -P - >> "$GITHUB_OUTPUT" <<'PYTHON'
        import hashlib, importlib.metadata, os, pathlib, sys
        import navfit_core, navfit_plugins

        key = hashlib.sha256(repr([sys.version, sys.prefix, importlib.metadata.version("numba")]).encode())
        for package in (navfit_core, navfit_plugins):
            for file in sorted(pathlib.Path(package.__file__).parent.rglob("*.py")):
                key.update(file.read_bytes())
                os.utime(file, (10**9, 10**9))
        print(f"kernels={key.hexdigest()[:16]}")
        PYTHON

    - name: Cache the compiled kernels
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/navfit-kernels
        key: navfit-kernels-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.kernels }}

    - id: gate
      name: Run the gate
      shell: bash
      env:
        NAVFIT_PYTHON: ${{ inputs.python }}
        NAVFIT_CONFIG: ${{ inputs.config }}
        NAVFIT_BASELINE: ${{ inputs.baseline }}
        NAVFIT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        NUMBA_CACHE_DIR: ${{ runner.temp }}/navfit-kernels
      run: |
        if [[ $NAVFIT_BASELINE != base && $NAVFIT_BASELINE != head ]]; then
          echo "::error title=navfit::The input baseline must be base or head."
          exit 2
        fi
        reports=$(mktemp -d "$RUNNER_TEMP/navfit-XXXXXX")
        echo "reports=$reports" >> "$GITHUB_OUTPUT"
        options=(--config "$NAVFIT_CONFIG" --sink "markdown=$GITHUB_STEP_SUMMARY")
        options+=(--sink "html=$reports/report.html" --sink "json=$reports/report.json")
        options+=(--sink "annotations=$reports/annotations.txt")

        base=$NAVFIT_BASE
        if [[ $NAVFIT_BASELINE == base && -n $base ]]; then
          folder=$(dirname -- "$NAVFIT_CONFIG")
          # GitHub's test merge may be onto a later commit of the base than the event names.
          read -ra parents <<< "$(git -C "$folder" cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
          if [[ $GITHUB_EVENT_NAME == pull_request && ${#parents[@]} == 2 &&
                $(git -C "$folder" rev-parse HEAD) == "$GITHUB_SHA" ]]; then
            base=${parents[0]}
          fi
          if ! git -C "$folder" cat-file -e "$base^{commit}" 2> /dev/null &&
             ! git -C "$folder" fetch --quiet --no-tags --depth=1 origin "$base"; then
            echo "::error title=navfit::The base could not be fetched; check out with fetch-depth: 0."
            exit 2
          fi
          accepted=$(git -C "$folder" ls-tree --name-only "$base" -- navfit-baseline.jsonl)
          if [[ -n $accepted ]]; then
            options+=(--baseline "$base")
          else
            note="The base has no navfit-baseline.jsonl beside this config, so this change is held only to its own."
            echo "::warning title=navfit::$note"
            echo "$note" >> "$GITHUB_STEP_SUMMARY"
          fi
        fi

        status=0
        "$NAVFIT_PYTHON" -P -m navfit_core run "${options[@]}" || status=$?
        [[ ! -f $reports/annotations.txt ]] || cat "$reports/annotations.txt"
        if [[ -f $reports/report.json ]]; then
          verdict=$(sed -n '/^ "verdict": /{s/.*: "\(.*\)",/\1/p;q;}' "$reports/report.json")
          echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
          if [[ $verdict == measured ]]; then
            echo "::error title=navfit::Nothing was gated; commit what navfit accept writes."
            status=1
          fi
        fi
        exit "$status"

    - name: Upload the reports
      if: ${{ !cancelled() && steps.gate.outputs.reports }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.gate.outputs.reports }}/report.*
