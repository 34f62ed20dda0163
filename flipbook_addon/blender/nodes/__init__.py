"""Node groups and materials, built from a manifest."""
