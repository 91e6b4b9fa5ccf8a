description: Product, design and plan with you at each pit stop, then milestones, QA and a release checklist.
max_passes: 3
steps:
  - name: ai_objective_review
    kind: documents
    title: objective review
    lap: objective
    prompt: objective
    seat: product_designer
    inputs: [00_objective.md]
    outputs: [01_product_questions.md]
    shortcut: need_plan
  - {name: need_product, kind: pit_stop, file: 01_product_questions.md, marker: Product Review, expects: answers}
  - name: ai_product_review
    kind: documents
    title: product review
    lap: product
    prompt: product
    seat: product_designer
    inputs: [00_objective.md, 01_product_questions.md]
    outputs: [01_product.md, 02_design_questions.md]
  - {name: need_design, kind: pit_stop, file: 02_design_questions.md, marker: Design Review, expects: answers}
  - name: ai_design_review
    kind: documents
    title: design review
    lap: design
    prompt: design
    seat: architect
    phase: architecting
    inputs: [00_objective.md, 01_product.md, 02_design_questions.md]
    outputs: [02_design.md, 03_plan_questions.md]
  - {name: need_plan, kind: pit_stop, file: 03_plan_questions.md, marker: Plan Review, expects: answers}
  - name: ai_plan_review
    kind: documents
    title: plan review
    lap: plan
    prompt: plan
    seat: engineer
    phase: planning
    inputs: [00_objective.md, 01_product.md, 02_design.md, 03_plan_questions.md]
    outputs: [03_plan.md, 04_execute.md]
  - {name: need_execution, kind: pit_stop, file: 04_execute.md, marker: Execution, expects: sign_off}
  - name: ready_to_execute
    kind: milestones
    title: execution
    lap: execute
    seat: engineer
    phase: executing
    inputs: &specifications [00_objective.md, 01_product.md, 02_design.md, 03_plan.md]
  - name: ai_qa
    kind: qa
    title: QA review
    lap: qa
    seat: qa_engineer
    phase: reviewing
    inputs: *specifications
    outputs: [05_qa.md]
  - {name: fine_tuning, kind: pit_stop, file: 05_qa.md, marker: Cleanup, expects: review}
  - name: cleanup_ready
    kind: cleanup
    title: cleanup + decision checklist
    lap: decision
    seat: engineer
    inputs: *specifications
    outputs: [06_decision.md]
  - {name: need_decision, kind: pit_stop, file: 06_decision.md, marker: Done, expects: checklist}
