# yaml-language-server: $schema=../pipeline.schema.json
name: review
description: Have Claude Code review your changes from three sides at once, and merge the findings into one list.
inputs:
  base: { description: The commit or branch that your work started from, default: HEAD }
  sides:
    description: What to look for; each is a review of its own
    default: [bugs and unhandled cases, security, missing or weak tests]
budget_usd: 3
stages:
  diff:
    description: What differs from the base, with the files that git does not track yet
    run: |
      since=$(git merge-base "$BASE" HEAD)
      git diff --no-color "$since" --
      git -c core.quotePath=false ls-files --others --exclude-standard -- ':!.dag-memory' |
        while IFS= read -r file; do git diff --no-color --no-index -- /dev/null "$file" || true; done
    env: { BASE: "{{ inputs.base }}" }

  unchanged:
    needs: [diff]
    if: stages.diff.output is empty
    run: echo "There is nothing to review. To review a whole branch, add --input base=main."

  look:
    needs: [diff]
    if: stages.diff.output is not empty
    for_each: inputs.sides
    agent: claude
    read_only: true
    allowed_tools: [Read, Grep, Glob]
    retries: 1
    prompt: |
      Review this change for one thing only: {{ item }}. Read the code around it. Report only what you are sure of.

      {{ stages.diff.output }}
    output_schema:
      type: object
      required: [findings]
      properties:
        findings:
          type: array
          items:
            type: object
            required: [place, problem]
            properties:
              place: { type: string, description: "file:line" }
              problem: { type: string }

  verdict:
    needs: [look]
    agent: claude
    read_only: true
    allowed_tools: [Read, Grep, Glob]
    prompt: |
      Several reviews of one change found these. Check each against the code, drop the wrong and the repeated ones, and
      list the rest, the worst first. If one shows a rule of this project worth keeping, store it with memory_add.

      {{ stages.look.output }}
