# The deployments. vibe-racer registers them from this file by itself; `prefect deploy --all` does the same.
name: vibe-racer
pull: []

deployments:
  - name: race
    entrypoint: vibe_racer.flows.race.race
    description: One task, for its whole life. `vibe-racer drive` creates these runs.
    work_pool:
      name: vibe-racer

  - name: drive
    entrypoint: vibe_racer.flows.sweep.drive
    description: Moves every task of one project until each needs a person.
    work_pool:
      name: vibe-racer
