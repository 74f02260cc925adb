name: release-notes
description: Write the notes for a release in the house style, and publish them once a person agrees
inputs:
  version: { description: The version that is being released }
  change: { description: What is new in it }
agents:
  scribe: { command: [dag-memory, demo-part, agent] }
stages:
  changes:
    run: dag-memory demo-part list
    stdin: "{{ inputs.change }}"
  draft:
    needs: [changes]
    agent: scribe
    prompt: |
      Write the release notes for version {{ inputs.version }} into RELEASE.md. The changes:
      {{ stages.changes.output }}
    until: dag-memory demo-part check
    max_rounds: 4
  packages:
    needs: [changes]
    for_each: [linux, macos, windows]
    run: dag-memory demo-part package
    stdin: "{{ inputs.version }}-{{ item }}"
  preview:
    needs: [draft]
    run: dag-memory demo-part read
  sign_off:
    needs: [preview, packages]
    approval: |
      Publish these notes, with {{ stages.packages.output | length }} packages?

      {{ stages.preview.output }}
  publish:
    needs: [sign_off]
    run: echo Published.
