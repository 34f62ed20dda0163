"""Remake the pictures in docs/pictures.

python scripts/pictures.py [NAME ...]
"""

from __future__ import annotations

import sys

import debian_root
import test
from benchmark import run_in_scratch

if __name__ == "__main__":
    debian_root.provide_programs(test.PROGRAMS)
    sys.exit(run_in_scratch(["-m", "picture_recipes", *sys.argv[1:]], ["texture2ddecoder"]))
