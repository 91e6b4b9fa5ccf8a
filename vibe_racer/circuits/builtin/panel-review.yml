description: Three reviewers at once (correctness, tests, risk), then an arbiter. For security, money or data.
max_passes: 3
steps:
  - name: plan
    seat: planner
    prompt: plan
    outputs: [plan-handoff]
    phase: planning
  - name: architecture
    seat: architect
    prompt: architecture
    outputs: [architecture-handoff]
    may_ask_approval: true
    phase: architecting
  - name: implement
    seat: engineer
    prompt: implement
    access: write
    outputs: [execution-handoff]
    phase: executing
  - name: validate
    kind: validate
    on_changes: implement
    phase: reviewing
  - &panelist
    name: review_correctness
    kind: review
    seat: reviewer
    prompt: review
    instructions: Two colleagues cover tests and risk. You cover correctness - logic, edge cases, error paths and callers.
    inputs: [plan, architecture, implement, diff, validation]
    needs: [validate]
    retries: 1
    continue_on_error: true
  - <<: *panelist
    name: review_tests
    instructions: Two colleagues cover correctness and risk. You cover the tests - would they fail if the change were wrong, and what do they miss?
  - <<: *panelist
    name: review_risk
    instructions: Two colleagues cover correctness and tests. You cover risk - security, data loss, compatibility, performance and rollback.
  - name: arbitrate
    kind: review
    seat: arbiter
    prompt: arbitrate
    inputs: [plan, architecture, implement, review_correctness, review_tests, review_risk, diff, validation]
    outputs: [decision-summary]
    on_changes: implement
    phase: verifying
