# For a Prefect server with work pools. In the workspace, on the machine that is to run it:
#   prefect work-pool create reprlab --type process
#   prefect deploy --all
#   prefect worker start --pool reprlab
name: reprlab

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PWD }}"

deployments:
  - name: nightly
    entrypoint: pipeline.execution.flow.pipeline
    parameters:
      workspace: "{{ $PWD }}"
      jobs: 1
    schedules:
      - cron: "0 2 * * *"
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: reprlab
