"""Who may read and change what: projects, scopes, rights, the quota and the audit log."""
