description: Plan, implement, validate and review. For an ordinary feature or bug fix.
max_passes: 3
steps:
  - name: plan
    seat: planner
    prompt: plan
    phase: planning
  - name: implement
    seat: engineer
    prompt: implement
    access: write
    inputs: [plan]
    phase: executing
  - name: validate
    kind: validate
    on_changes: implement
    phase: reviewing
  - name: review
    kind: review
    seat: reviewer
    prompt: review
    inputs: [plan, implement, diff, validation]
    on_changes: implement
