"""The HTTP adapters: the team server and the dashboard."""
