description: Implement and validate; reviewed and verified unless the real diff is pure prose. For a tiny, low-risk edit.
max_passes: 3
steps:
  - name: implement
    seat: engineer
    prompt: implement
    access: write
    phase: executing
  - name: validate
    kind: validate
    on_changes: implement
    phase: reviewing
  - name: review
    kind: review
    seat: reviewer
    prompt: review
    inputs: [implement, diff, validation]
    skip_on_prose: true
    on_changes: implement
  - name: verify
    kind: review
    seat: verifier
    prompt: verify
    inputs: [review, diff, validation]
    skip_on_prose: true
    on_changes: implement
    phase: verifying
