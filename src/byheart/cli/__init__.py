"""The command line adapter."""
