"""`flipbook cache`: show how much the kept renders take, or clear them."""

from ..files import cache
from ..locations import renders_folder
from ..progress import Progress
from .requests import Cache


def show_or_clear(request: Cache, progress: Progress) -> None:
    root = request.cache or renders_folder()
    found = cache.entries(root)
    total = sum(entry.size for entry in found)
    if request.action == "clear":
        total = cache.clear(root)
        lines = [f"Removed {cache.size_text(total)} from {root}"]
    else:
        lines = [f"{cache.size_text(entry.size):>11}  {entry.scene}" for entry in found]
        lines.append(f"{cache.size_text(total):>11}  in {root}")
    progress.send(
        {"event": "done", "message": "\n".join(lines), "bytes": total, "folder": str(root)}
    )
