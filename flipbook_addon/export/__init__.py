"""From a finished flipbook to a folder for each engine, and to a review page."""
