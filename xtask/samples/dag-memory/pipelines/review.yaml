name: review
inputs:
  issue: { description: What is broken }
  depth: { default: 2 }
max_parallel: 4
concurrency: skip
agents:
  local: { command: [cat] }
stages:
  plan:
    agent: local
    prompt: "Plan a fix for {{ inputs.issue | upper }}{% if inputs.depth > 1 %}, in depth{% endif %}"
    output_schema: { type: object, required: [files], properties: { files: { type: array, maxItems: 20 } } }
    until: "true"
    max_rounds: 3
  lint:
    needs: [plan]
    for_each: stages.plan.output.files
    run: echo "$FILE"
    env: { FILE: "{{ item }}" }
    retries: 2
    timeout: 10m
  ship:
    needs: [plan, lint]
    if: stages.plan.output.files | length > 0
    approval: |
      Ship {{ stages.lint.output | length }} files?
