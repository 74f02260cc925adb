# yaml-language-server: $schema=../pipeline.schema.json
name: fix-bug
description: Have Claude Code find a bug's cause, fix it on a branch until the tests pass, and review the fix for you.
inputs:
  issue: { description: What is broken }
  test: { description: The test command; found from the project's files if empty, default: "" }
budget_usd: 5
worktree: true # Your own checkout is not touched. The branch starts from your last commit.
stages:
  test_command:
    run: |
      if [ -n "$GIVEN" ]; then printf '%s\n' "$GIVEN"
      elif [ -f Cargo.toml ]; then echo 'cargo test'
      elif [ -f go.mod ]; then echo 'go test ./...'
      elif [ -f package.json ]; then echo 'npm install --no-package-lock && npm test'
      elif [ -f pyproject.toml ] || [ -f setup.py ]; then echo 'python3 -m pytest'
      elif grep -qs '^test:' Makefile; then echo 'make test'
      else echo 'No test command was found. Give one with --input test=COMMAND.' >&2; exit 1
      fi
    env: { GIVEN: "{{ inputs.test }}" }

  plan:
    needs: [test_command]
    agent: claude
    read_only: true
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Find the cause of this bug, and plan the smallest fix, with a test that fails without it. Change nothing yet.

      {{ inputs.issue }}
    output_schema:
      type: object
      required: [cause, steps]
      properties:
        cause: { type: string }
        steps: { type: array, items: { type: string } }

  fix:
    needs: [plan]
    agent: claude
    allowed_tools: [Read, Grep, Glob, Edit, Write]
    prompt: |
      Fix this bug, and add a test for it. `{{ stages.test_command.output }}` will be run after you.

      The bug: {{ inputs.issue }}
      Its cause: {{ stages.plan.output.cause }}
      The plan:
      {% for step in stages.plan.output.steps %}- {{ step }}
      {% endfor %}
      If you learn something about this project that was not obvious, store it with memory_add.
      End by saying what you changed.
    until: sh -ec "$TEST"
    env: { TEST: "{{ stages.test_command.output }}" }
    max_rounds: 3

  diff:
    needs: [fix]
    run: git diff --no-color "$BASE" HEAD
    env: { BASE: "{{ run.base }}" }

  review:
    needs: [diff]
    agent: claude
    read_only: true
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Review this fix. Approve it only if it removes the cause, has a test, and weakens no other test.

      The bug: {{ inputs.issue }}

      {{ stages.diff.output }}
    output_schema:
      type: object
      required: [approved, summary]
      properties:
        approved: { type: boolean }
        summary: { type: string }
    fail_if: not output.approved

  accept:
    needs: [review]
    approval: |
      Accept the fix on `{{ run.branch }}`? The review says:

      {{ stages.review.output.summary }}

  done:
    needs: [accept]
    run: 'echo "To merge it: git merge $BRANCH"'
    env: { BRANCH: "{{ run.branch }}" }
