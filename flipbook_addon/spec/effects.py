"""The starter effects, by the name that `demo` takes: each one's label and tooltip."""

STARTERS = {
    "fireball": ("Fireball", "Add a ball of fire that rolls up into dark smoke"),
    "campfire": ("Campfire", "Add flames that loop"),
    "puff": ("Smoke Puff", "Add a puff of smoke that swells and thins out"),
    "column": ("Smoke Column", "Add rising smoke that loops"),
    "muzzle": ("Muzzle Flash", "Add a gun's flash, seen from the side"),
    "dust": ("Dust Impact", "Add dust that is thrown up from the ground"),
    "slash": ("Magic Slash", "Add a glowing arc that sweeps and frays"),
    "wisp": ("Smoke Wisp", "Add a wisp of smoke, to be one of many particles"),
    "lick": ("Flame Lick", "Add a lick of flame, to be one of many particles"),
    "embers": ("Ember Puff", "Add a glowing puff that cools to soot, to be one of many particles"),
}
# Each control's default, limits and tooltip. They are custom properties of an empty.
CONTROLS: dict[str, tuple[float, float, float, str]] = {
    "Size": (1.0, 0.01, 100.0, "Scale the effect and its camera"),
    "Turbulence": (1.0, 0.0, 1.5, "Break the shape up"),
    "Heat": (1.0, 0.0, 2.0, "Burn brighter and for longer"),
    "Smoke": (1.0, 0.0, 4.0, "Thicken the smoke"),
    "Seed": (0, 0, 99, "Choose another pattern"),
}
