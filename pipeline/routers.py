"""The route stage: fit and save the router of each advised run, and of each run that params.yaml names."""

from pipeline import ready
from pipeline.trained import TrainedRun
from reprlab.errors import InputError
from reprlab.files import read_json, replacing, write_json
from reprlab.routing.probe import RoutingModel
from reprlab.routing.storage import save_router
from reprlab.terminal import plain
from stages.planning.planned import read_plan
from stages.workspace import HERE, Job

FORMAT_VERSION = 1


def run() -> None:
    named, standings = read_plan("route")["runs"], read_json(HERE.standings)
    advised = [jobs["routing"] for jobs in standings["advised"].values() if "routing" in jobs]
    made_from = {}
    with replacing(HERE.routers) as folder:
        folder.mkdir()
        for job in map(Job, dict.fromkeys([*advised, *named])):
            if job.name not in standings["made_from"]:  # it has failed, and the report says so
                continue
            trained = TrainedRun.of(job)
            if isinstance(trained.model, RoutingModel):
                continue
            try:
                save_router(trained.fit_router(), folder / job.router.name)
                made_from[job.name] = ready.identity(job)
            except InputError as error:
                print(plain(f"{job.name} gets no router. {error}"))
        write_json(
            folder / HERE.router_index.name, {"format_version": FORMAT_VERSION, "made_from": made_from}
        )
