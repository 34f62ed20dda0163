"""From exposures to a finished shot, for every renderer: blur, jitter and probes."""
