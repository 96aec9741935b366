"""Making a workspace, upgrading one, and rebuilding a run in a scratch one."""
