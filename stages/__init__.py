"""One thin module per DVC stage: read inputs, call the library, write outputs."""

from reprlab.moved import alias_modules

alias_modules(
    {
        f"stages.{name}": f"stages.planning.{name}"
        for name in ("params", "sections", "planned", "code_hash", "lineage")
    }
    | {f"stages.{name}": f"pipeline.tuning.{name}" for name in ("search", "trial")}
)
