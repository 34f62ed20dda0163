import re
import shlex
import sys
from pathlib import Path

from flipbook_addon.cli.arguments import parse
from flipbook_addon.spec.settings import OPTIONS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_options_page_is_up_to_date(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "scripts"), *sys.path])
    import options_table

    written = options_table.PAGE.read_text(encoding="utf-8")
    assert written == options_table.page(), "run scripts/options_table.py"


def test_every_link_leads_somewhere_and_every_command_parses():
    commands = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for link in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / link).exists(), (page, link)
        commands += re.findall(r"^    flipbook (.*)", text, re.MULTILINE)
    assert len(commands) > 15
    for command in commands:
        parse(shlex.split(command, comments=True))


def test_choices_keep_the_places_that_saved_files_know_them_by():
    stored = {
        "quality": "standard draft best",
        "engine": "none godot unity unreal web",
        "crop": "auto none follow",
        "timing": "even auto",
        "texels": "fitted averaged auto",
        "alpha": "straight premultiplied",
        "format": "png png16 tga exr dds",
        "motion_layout": "single dual stagger",
        "motion_bits": "8 16",
        "output": "flipbook sequence ladder",
        "normal_green": "up down",
        "blur": "none objects scene",
        "shutter_position": "center trailing leading",
        "shutter_shape": "box triangle fading",
        "jitter": "none toggle disc",
        "device": "auto cpu gpu optix cuda hip oneapi metal",
        "compositor": "on off",
        "source_alpha": "auto straight premultiplied glow additive opaque",
        "echo": "none blend add",
    }
    for name, choices in stored.items():
        assert " ".join(OPTIONS[name].choices).startswith(choices)
