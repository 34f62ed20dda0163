// Toward is the way to the camera: along the first view's right, then toward that view.
return flipbook_variant(Choice, Chance, Toward);
