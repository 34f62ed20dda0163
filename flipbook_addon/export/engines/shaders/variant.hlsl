// Which member of a shared atlas to draw. Choice counts actions and seeds; under 0, Chance picks
// one. Toward is the way to the camera: along the first view's right, then toward that view.
float take = min(Choice < 0.0 ? floor(Chance * @takes@) : Choice, @takes@ - 1.0);
float turns = atan2(Toward.x, Toward.y + 0.000001) / 6.2831853 + 1.0;
return take * @views@ + fmod(floor(turns * @views@ + 0.5), @views@);
