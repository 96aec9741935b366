"""Running the stages: the graph, the Prefect flow, executors, the schedule and the warm start."""
