"""The database that a search's workers share."""

import warnings

import optuna
from optuna.exceptions import ExperimentalWarning
from sqlalchemy import Connection, event
from sqlalchemy.exc import SQLAlchemyError

from graspd.errors import InvalidInput

HEARTBEAT, GRACE = 3, 15
LOCK_WAIT_MS = 60_000


def open_storage(url: str) -> optuna.storages.RDBStorage:
    try:
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            storage = optuna.storages.RDBStorage(url, heartbeat_interval=HEARTBEAT, grace_period=GRACE)
    except (SQLAlchemyError, ImportError) as error:
        raise InvalidInput(f"storage: cannot open it: {str(error).splitlines()[0]}") from None
    if storage.engine.dialect.name == "sqlite":
        # Optuna claims a queued trial with SELECT FOR UPDATE, which SQLite ignores, so two workers could both claim it.
        event.listen(storage.engine, "begin", _lock)
    return storage


def _lock(connection: Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_MS}")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
