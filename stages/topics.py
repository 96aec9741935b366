"""Read the topics off a trained model, and write the two together as the model that people use."""

import shutil

from reprlab.data.corpus import Corpus
from reprlab.files import read_json, replacing
from reprlab.models.saved import load_model
from reprlab.topics.reading import read_topics
from stages.planning.planned import read_plan
from stages.workspace import HERE, Job


def run(name: str) -> None:
    """Copy the trained model of the job `name` to artifacts/models, and add the readout of its topics."""
    read_plan("topics")
    job = Job(name)
    with replacing(job.model) as folder:
        shutil.copytree(job.trained, folder)
        if origin := read_json(job.lineage):  # a job that is left out has none
            corpus = Corpus.load(HERE.corpora / origin["plan"]["corpus"])
            if readout := read_topics(load_model(job.trained, trust_code=True), corpus):
                readout.save(folder)
