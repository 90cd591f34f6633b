from console.common.jobs.declaring import job
from console.lab.verify.models import Verification


@job(every_s=10, when=Verification.unfinished().exists)
def run_verifications() -> None:
    from console.lab.verify.runner import VerifyRunner

    VerifyRunner.tend()
