"""Stops the clock at FIXTURE_TIME, in every Python process that has this folder on its path."""

import os
import time

if moment := os.environ.get("FIXTURE_TIME"):
    time.time_ns = lambda: int(moment) * 10**9
    time.time = lambda: float(moment)
