"""The database: connections, migrations, named SQL and its rows."""
