description: Adds an architect, a fixer and a verifier. For a change that cuts across the design.
max_passes: 3
steps:
  - name: plan
    seat: planner
    prompt: plan
    phase: planning
  - name: architecture
    seat: architect
    prompt: architecture
    may_ask_approval: true
    phase: architecting
  - name: implement
    seat: engineer
    prompt: implement
    access: write
    phase: executing
  - name: fix
    seat: fixer
    prompt: fix
    access: write
    inputs: [plan, architecture, implement, diff]
    only_when_sent_back: true
    phase: fixing
  - name: validate
    kind: validate
    on_changes: fix
    phase: reviewing
  - name: review
    kind: review
    seat: reviewer
    prompt: review
    inputs: [plan, architecture, implement, fix, diff, validation]
    on_changes: fix
  - name: verify
    kind: review
    seat: verifier
    prompt: verify
    inputs: [plan, fix, review, diff, validation]
    on_changes: fix
    phase: verifying
