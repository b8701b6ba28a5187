"""Some hosts' SSH and HTTPS addresses gave two origins. Away from a laptop, each was a project."""

from byheart.repo.origins import canonical
from byheart.store.migrating import Execute

_STATEMENTS = (
    "UPDATE checkouts SET origin = :new WHERE origin = :old",
    "UPDATE spaces SET project = :new WHERE project = :old",
    "INSERT INTO attachments (org, owner, room, project) "
    "SELECT org, owner, room, :new FROM attachments WHERE project = :old ON CONFLICT DO NOTHING",
    "DELETE FROM attachments WHERE project = :old",
)


def run(execute: Execute) -> None:
    for (old,) in execute(
        "SELECT origin FROM checkouts UNION SELECT project FROM spaces "
        "UNION SELECT project FROM attachments"
    ):
        if (new := canonical(old)) != old:
            for statement in _STATEMENTS:
                execute(statement, old=old, new=new)
