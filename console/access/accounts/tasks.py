from django.contrib.sessions.backends.db import SessionStore

from console.access.accounts import attempts
from console.common.jobs.declaring import job


@job(every_s=600)
def clear_expired_sessions() -> None:
    SessionStore.clear_expired()
    attempts.forget_old()
