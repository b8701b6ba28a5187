"""The PostgreSQL store. It needs the extra `team`."""
