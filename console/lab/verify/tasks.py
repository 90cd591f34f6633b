from console.common.jobs.declaring import job
from console.lab.verify.models import Verification


@job(every_s=10, when=Verification.unfinished().exists)
def run_verifications() -> None:
    # Imported here so that a worker is ready before it has loaded the engine.
    from console.lab.verify.runner import VerifyRunner

    VerifyRunner.tend()
