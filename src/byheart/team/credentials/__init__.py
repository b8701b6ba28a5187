"""How a caller proves who they are: keys, passwords, browser sessions and OAuth grants."""

from byheart.store.base import Transaction


def revoke_all(tx: Transaction, org: str, member: str) -> None:
    """End every way in that this member has."""
    tx.run("revoke_credentials_of_member", org=org, owner=member)
    tx.run("delete_password", org=org, owner=member)
