"""Our own six-way bake, taken apart into sheets and packed again."""

import pytest
from cases import SUNS
from drawn import pack
from reference import composite, psnr

pytestmark = pytest.mark.linux


@pytest.mark.parametrize(("lit", "least"), [(False, 35), (True, 30)])
@pytest.mark.parametrize("case", ["smoke", "flame", "two_flames"])
def test_it_lights_the_same_way(game_bakes, tmp_path, case, lit, least):
    book, passes = game_bakes[case], game_bakes[case].data["passes"]
    first, second = (passes[f"six_way_{side}"] for side in ("positive", "negative"))
    glow = {"emission_map": book.path.with_name(passes["glow"]["file"])} if "glow" in passes else {}
    again = pack(
        book.path.with_name(book.data["color"]["file"]),
        tmp_path,
        sheet_grid="2x1",
        source_alpha=book.data["color"]["alpha"],
        light_map_1=book.path.with_name(first["file"]),
        light_map_2=book.path.with_name(second["file"]),
        light_scale=max(first["range"][1], 0.001),
        fire_opacity=book.data["color"]["fire_opacity"],
        crop="none",
        **glow,
        **{"lit": True} if lit else {},
    )
    scores = [
        round(psnr(*(composite(each.styled(0, (64, 64), sun), gray) for each in (book, again))), 1)
        for sun in SUNS
        for gray in (0.03, 0.7)
    ]
    assert min(scores) > least and ("light" in again.data) == lit, scores
