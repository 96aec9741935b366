"""Making a workspace, upgrading one, and rebuilding a run in a scratch one."""

from reprlab.moved import forward

forward(__name__, "pipeline.workspace.layout")
