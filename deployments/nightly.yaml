# A nightly sweep of one project, for those who keep their schedules in a file:
#   PROJECT=/path/to/project vibe-racer prefect --no-prompt deploy --all --prefect-file deployments/nightly.yaml
pull: []

deployments:
  - name: nightly
    entrypoint: vibe_racer.flows.sweep.drive
    parameters:
      project: "{{ $PROJECT }}"
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: vibe-racer
