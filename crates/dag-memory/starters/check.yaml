# yaml-language-server: $schema=../pipeline.schema.json
name: check
description: Before you push, lint and test the project, and look through your changes for leftovers. Needs no agent.
inputs:
  base: { description: The commit or branch to compare your work with, default: HEAD }
  lint: { description: The lint command; found from the project's files if empty, default: "" }
  test: { description: The test command; found from the project's files if empty, default: "" }
stages:
  tools:
    description: Picks the commands that fit the project
    run: |
      lint= test=
      if [ -f Cargo.toml ]; then lint='cargo clippy --all-targets' test='cargo test'
      elif [ -f go.mod ]; then lint='go vet ./...' test='go test ./...'
      elif [ -f package.json ]; then lint='npm run --if-present lint' test='npm run --if-present test'
      elif [ -f pyproject.toml ] || [ -f setup.py ]; then
        test='python3 -m pytest'
        if command -v ruff >/dev/null; then lint='ruff check'; fi
      elif grep -qs '^test:' Makefile; then test='make test'
      fi
      printf '{"lint": "%s", "test": "%s"}' "$lint" "$test"
    output_schema: { type: object, required: [lint, test] }

  lint:
    needs: [tools]
    if: inputs.lint is not empty or stages.tools.output.lint is not empty
    run: sh -ec "$COMMAND" >&2
    env: { COMMAND: "{{ inputs.lint or stages.tools.output.lint }}" }
    timeout: 20m

  test:
    needs: [tools]
    if: inputs.test is not empty or stages.tools.output.test is not empty
    run: sh -ec "$COMMAND" >&2
    env: { COMMAND: "{{ inputs.test or stages.tools.output.test }}" }
    timeout: 1h

  changed:
    description: Lists the files that differ from the base, and the new ones
    run: |
      git rev-parse --git-dir >/dev/null 2>&1 || exit 0
      if git rev-parse --quiet --verify HEAD >/dev/null; then
        git -c core.quotePath=false diff --name-only --relative --diff-filter=d "$BASE" --
      else
        git -c core.quotePath=false ls-files
      fi
      git -c core.quotePath=false ls-files --others --exclude-standard
    env: { BASE: "{{ inputs.base }}" }

  leftovers:
    description: Finds conflict markers, private keys and large files among them
    needs: [changed]
    stdin: "{{ stages.changed.output }}\n"
    run: |
      found=0
      report() { echo "$1" >&2; found=1; }
      while IFS= read -r file; do
        [ -f "$file" ] || continue
        if grep -IqE '^(<{7}|>{7}) ' -- "$file"; then report "$file has a conflict marker"; fi
        if grep -IqE '^-{5}BEGIN [A-Z ]*PRIVATE KEY' -- "$file"; then report "$file holds a private key"; fi
        if [ "$(wc -c <"$file")" -gt 5242880 ]; then report "$file is over 5 MiB"; fi
      done
      exit $found

  summary:
    needs: [lint, test, leftovers]
    always: true
    run: cat
    stdin: |
      lint: {{ stages.lint.status }}
      test: {{ stages.test.status }}
      leftovers: {{ stages.leftovers.status }}
