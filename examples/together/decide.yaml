# yaml-language-server: $schema=../../docs/pipeline.schema.json
name: decide
description: Weigh a change against what customers said, put it to the council, and record what a person decides.
inputs:
  question: { description: What the company's sources should say first, default: Is the trial too short? }
  proposal: { description: The change in one sentence, default: Extend the trial from 14 to 30 days }
  diff: { description: The file that holds the change, default: longer-trial.diff }
agents:
  # A script, so that the example needs no key. For a real agent, write `agent: claude` in the stage `pitch`.
  writer: { command: [sh, writer.sh] }

x-servers:
  - &brain [decision-brain, --db, brain.db, --config, brain.toml, serve]
  - &board [magi-board, --db, board.db, --config, council.toml, serve]

stages:
  notes: { run: cat calls.md }

  ingest:
    needs: [notes]
    mcp:
      command: *brain
      tool: ingest_items
      arguments:
        items: [{ source_type: call, source_ref: calls.md, body: "{{ stages.notes.output }}" }]

  ask:
    needs: [ingest]
    mcp:
      command: *brain
      tool: ask
      arguments: { question: "{{ inputs.question }}", proposal: "{{ inputs.proposal }}" }
    fail_if: not output.brief.answerable

  diff:
    run: cat -- "$FILE"
    env: { FILE: "{{ inputs.diff }}" }

  pitch:
    needs: [ask]
    agent: writer
    read_only: true
    prompt: |
      Make the case for this proposal in a few sentences, and meet any objection that the council has raised before.
      Proposal: {{ inputs.proposal }}
      Evidence: {{ stages.ask.output.brief.answer }}

  convene:
    needs: [pitch, diff]
    mcp:
      command: *board
      tool: start_decision
      arguments:
        title: "{{ inputs.proposal }}?"
        protocol: adaptive
        context: |
          {{ stages.pitch.output }}

          What the sources say:
          {{ stages.ask.output.brief.answer }}
          {% for citation in stages.ask.output.brief.citations %}
          [{{ loop.index }}] "{{ citation.quote }}" ({{ citation.source_ref }})
          {%- endfor %}

          {{ stages.diff.output }}

  # The board runs its heads for as long as this call waits.
  ruling:
    needs: [convene]
    mcp:
      command: *board
      tool: get_decision
      arguments: { decision_id: "{{ stages.convene.output.decision_id }}", wait_secs: 300 }
    fail_if: output.status == "open"

  sign_off:
    needs: [ruling]
    approval: |
      {{ inputs.proposal }}? The council's ruling: {{ stages.ruling.output.ruling or "split" }}.
      {% for condition in stages.ruling.output.conditions %}
      - Condition: {{ condition }}
      {%- endfor %}
      {%- for dissent in stages.ruling.output.minority_report %}
      - {{ dissent.head }} says {{ dissent.position }}: {{ dissent.body | indent(2) }}
      {%- endfor %}

      {{ stages.ask.output.brief.answer }}

  # A rejection is a decision too.
  log:
    needs: [sign_off]
    always: true
    if: stages.sign_off.output is defined
    mcp:
      command: *brain
      tool: log_decision
      arguments:
        decision_id: "{{ stages.ask.output.decision_id }}"
        human_decision: "{{ 'approved' if stages.sign_off.output.approved else 'rejected' }}"
        note: "{{ stages.sign_off.output.comment }}"
        idempotency_key: "{{ stages.ask.output.decision_id }}"

  remember:
    needs: [sign_off, log]
    mcp:
      command: [dag-memory, serve]
      tool: memory_add
      arguments:
        category: decision
        stage: pitch
        content: >-
          Approved: {{ inputs.proposal }}. The council ruled {{ stages.ruling.output.ruling or "nothing" }}.
          {{ stages.ruling.output.conditions | join(" ") }} {{ stages.sign_off.output.comment or "" }}
