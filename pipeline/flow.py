"""The prefect.yaml of a workspace in format 1, and the deployments made from it, name the flow here."""

from pipeline.execution.flow import pipeline

__all__ = ["pipeline"]
