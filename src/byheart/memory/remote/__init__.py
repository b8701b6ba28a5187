"""This machine as a client of a team server, after `byheart login`.

Import it only when `Core.logged_in` holds, so that no one else pays for it.
"""
