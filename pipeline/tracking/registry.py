"""What MLflow's registry holds of a champion: its versions, its alias, and every contest."""

from datetime import date, datetime
from typing import Any

from pipeline.report.jobs import champion_name
from pipeline.tracking import stores

ALIAS = "champion"
# A version's tags: the artifact that lists what it has learned from, and whether we gave it the alias.
LEARNED, PROMOTED = "reprlab.learned", "reprlab.promoted"
# A registered model's tags: each contest under this prefix and its time, and who met in the last.
CONTEST, LAST_CONTEST = "contest.", "reprlab.last_contest"


def versions(client: Any, name: str) -> list[Any]:
    """Return the versions of the registered model `name`, oldest first."""
    found = stores.all_pages(client.search_model_versions, f"name = '{name}'")
    return sorted(found, key=lambda version: int(version.version))


def holder(client: Any, name: str) -> Any:
    """Return the version of the registered model `name` that is the champion, or None."""
    model = _registered(client, name)
    return client.get_model_version_by_alias(name, ALIAS) if model and ALIAS in model.aliases else None


def note_contest(client: Any, name: str, challenger: str, outcome: str) -> None:
    """Keep the `outcome` of a contest with the run `challenger`, unless the same two met last time."""
    if model := _registered(client, name):
        sides = f"{challenger} {model.aliases.get(ALIAS)}"
        if model.tags.get(LAST_CONTEST) != sides:
            sentence = (
                outcome if outcome.partition(" ")[0] not in ("version", "nothing") else _capital(outcome)
            )
            client.set_registered_model_tag(name, f"{CONTEST}{datetime.now():%Y-%m-%d.%H%M%S}", sentence)
            client.set_registered_model_tag(name, LAST_CONTEST, sides)


def history(client: Any, corpus: str) -> dict[str, Any]:
    """Return, for each job of a `corpus` that has a champion, its `name`, `versions` and `contests`."""
    found = {}
    for job in ("routing", "topics", "search"):
        if not (model := _registered(client, name := champion_name(corpus, job))):
            continue
        contests = sorted(item for item in model.tags.items() if item[0].startswith(CONTEST))
        found[job] = {
            "name": name,
            "contests": [[key.split(".")[1], outcome] for key, outcome in contests],
            "versions": [
                {
                    "version": int(version.version),
                    "day": date.fromtimestamp(version.creation_timestamp / 1000).isoformat(),
                    "is_champion": str(version.version) == str(model.aliases.get(ALIAS)),
                    "why": version.description or "",
                    "run": version.tags.get("run", ""),
                }
                for version in versions(client, name)
            ],
        }
    return found


def _registered(client: Any, name: str) -> Any:
    return next(iter(client.search_registered_models(f"name = '{name}'")), None)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
