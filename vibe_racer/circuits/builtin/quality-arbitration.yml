description: A challenger contests the builder's plan and diff, and an arbiter decides. For a debatable approach.
max_passes: 3
steps:
  - name: plan
    seat: builder
    prompt: plan
    phase: planning
  - name: plan_review
    kind: review
    seat: challenger
    prompt: challenge_plan
  - name: implement
    seat: builder
    prompt: implement
    access: write
    inputs: [plan, plan_review]
    phase: executing
  - name: validate
    kind: validate
    on_changes: implement
    phase: reviewing
  - name: diff_review
    kind: review
    seat: challenger
    prompt: review
    inputs: [plan, implement, diff, validation]
    outputs: [findings]
  - name: respond
    seat: builder
    prompt: respond
    access: write
    inputs: [findings]
    outputs: [finding-responses]
    phase: fixing
  - name: revalidate
    kind: validate
    on_changes: respond
    phase: verifying
  - name: second_review
    kind: review
    seat: challenger
    prompt: second_review
    inputs: [findings, finding-responses, diff, validation]
    outputs: [finding-resolutions]
  - name: arbitrate
    kind: review
    seat: arbiter
    prompt: arbitrate
    inputs: [plan, plan_review, implement, findings, finding-responses, finding-resolutions, diff, validation]
    outputs: [decision-summary]
    on_changes: respond
