"""Where frames come from. `protocol.py` says what every source answers."""
