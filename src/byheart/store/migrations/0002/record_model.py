"""Format 1 named a store's model only if the user chose it. Any other had MiniLM's vectors."""

import msgspec

from byheart.search.models.spec import DEFAULT, FORMER_DEFAULT
from byheart.store.migrating import Execute


def run(execute: Execute) -> None:
    if execute("SELECT 1 FROM meta WHERE key = 'model'"):
        return
    models = {"model": DEFAULT}
    if execute("SELECT 1 FROM passages WHERE vector IS NOT NULL LIMIT 1"):
        models = {"model": FORMER_DEFAULT, "next_model": DEFAULT}
    meta = {key: msgspec.json.encode(spec).decode() for key, spec in models.items()}
    # The mark lets a later default tell this store from one whose user chose the same model.
    for key, value in (meta | {"follows_default": "yes"}).items():
        execute("INSERT INTO meta (key, value) VALUES (:key, :value)", key=key, value=value)
