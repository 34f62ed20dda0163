"""What a card does, written once, and the back ends that run it or write it out."""
