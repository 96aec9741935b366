from tests.pipeline.conftest import finished, workspace

__all__ = ["finished", "workspace"]
