"""A store that names no version of its terms has the first. An empty one has nothing to rebuild."""

from byheart.store.migrating import Execute


def run(execute: Execute) -> None:
    if not execute("SELECT 1 FROM passages LIMIT 1"):
        execute("DELETE FROM meta WHERE key = 'terms'")
        execute("INSERT INTO meta (key, value) VALUES ('terms', '2')")
