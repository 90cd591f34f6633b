"""The jobs that finish what a change of the catalog begins. Higher layers carry them out."""

from console.common.jobs.declaring import JobRef

COPY_BACKUPS = JobRef[()]("copy_backups")
FILL_NEW_INDEXES = JobRef[()]("fill_new_indexes")
PURGE_DELETED_TABLES = JobRef[()]("purge_deleted_tables")
