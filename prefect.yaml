# For a Prefect server with work pools. In the workspace, on the machine that is to run it:
#   prefect work-pool create reprlab --type process
#   prefect deploy --all
#   prefect worker start --pool reprlab
name: reprlab

build:
  - pipeline.execution.schedule.locate_workspace:
      id: workspace

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ workspace.path }}"

deployments:
  # Prefect replaces a deployment of the same name, so each workspace has its own.
  - name: "nightly-{{ workspace.name }}"
    entrypoint: pipeline.execution.flow.pipeline
    parameters:
      workspace: "{{ workspace.path }}"
      skip_if_busy: true
      scope: nightly # the runs in use, and once a week the whole field
    schedules:
      - cron: "0 2 * * *"
    work_pool:
      name: reprlab
