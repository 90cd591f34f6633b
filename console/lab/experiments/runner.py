from contextlib import closing

from console.lab.experiments import library
from console.lab.experiments.lab import Lab
from console.lab.experiments.models import ExperimentRun
from console.lab.runs.runner import Runner
from storeengine.items.types import Document


class ExperimentRunner(Runner[ExperimentRun]):
    model = ExperimentRun
    longest_s = 180

    def work(self) -> Document:
        experiment = library.find(self.run.experiment)
        with closing(Lab(self)) as lab:
            if not experiment.is_computed:
                lab.step("Checking that the cluster is healthy")
                self.require_health()
            return {"result": experiment.run(lab, experiment.resolve(self.run.settings)).to_json()}

    def progress(self) -> Document:
        return {"step": self.run.step}
