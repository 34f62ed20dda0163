import pytest
from drawn import command, foreign_pair, refusal
from reference import Book, likeness


@pytest.mark.parametrize(("signs", "strength"), [((1, 1), 0.075), ((1, -1), 0.3), ((-1, 1), 0.12)])
def test_the_directions_and_strength_are_measured(tmp_path, signs, strength):
    color, motion, truth = foreign_pair(tmp_path, signs, strength)
    code, events = command("import", color, motion, out=tmp_path / "out")
    book = Book(events[-1]["manifest"])
    assert code == 0 and events[-1]["green"] == ("down" if signs[1] > 0 else "up")
    assert book.strength == pytest.approx(strength, rel=0.03)
    assert likeness(book.cell(3.5), truth(3.5)) > 40


def test_vectors_that_do_not_belong_are_refused(tmp_path):
    color, motion, _ = foreign_pair(tmp_path, (0, 0), 1)
    assert "do not follow" in refusal("import", color, motion, out=tmp_path / "out")
