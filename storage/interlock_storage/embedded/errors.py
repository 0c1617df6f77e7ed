"""The one way in which the embedded server fails."""

from interlock_storage.rows import Unavailable


class CannotStart(Unavailable):
    """The embedded Postgres did not start. The message says what to do."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))
