"""Private Debian roots: recent programs that leave the host's own packages alone."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT_PROGRAMS = {"mmdebstrap": "mmdebstrap", "bwrap": "bubblewrap"}


def _install(packages: Sequence[str]) -> None:
    """With apt-get, if we may."""
    if sys.platform == "linux" and packages and shutil.which("apt-get") and os.geteuid() == 0:
        print(f"Installing {', '.join(packages)} with apt-get.", file=sys.stderr)
        quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for words in (["update"], ["install", "-y", "--no-install-recommends", *packages]):
            subprocess.run(
                ["apt-get", "-qq", *words], check=True, env=quiet, stdout=subprocess.DEVNULL
            )


def provide_programs(packages: dict[str, str]) -> list[str]:
    """Install the Debian package of each missing program, if we may. Return what still lacks."""

    def missing() -> list[str]:
        return sorted({name for program, name in packages.items() if not shutil.which(program)})

    _install(missing())
    return missing()


def provide_vulkan() -> None:
    """A machine with no graphics driver gets Mesa's, whose software device runs the kernels."""
    if sys.platform == "linux" and not any(
        path for top in ("/usr/share", "/etc") for path in Path(top).glob("vulkan/icd.d/*")
    ):
        _install(["mesa-vulkan-drivers", "libvulkan1"])


def can_make_root() -> bool:
    return sys.platform == "linux" and not provide_programs(ROOT_PROGRAMS)


def make_root(root: Path, suite: str, packages: Sequence[str], *options: str) -> None:
    """Install `packages` of a Debian `suite` under `root`, unless that was done before."""
    done, wanted = root.with_suffix(".packages"), " ".join([suite, *packages, *options])
    if done.exists() and done.read_text() == wanted:
        return
    print(f"Making a private Debian root in {root}. This takes a minute or two.", file=sys.stderr)
    done.unlink(missing_ok=True)
    shutil.rmtree(root, ignore_errors=True)
    root.parent.mkdir(parents=True, exist_ok=True)
    # mmdebstrap does not read the host's apt settings, and a cached mirror needs this one.
    host_settings = subprocess.check_output(
        ["apt-config", "dump", "Acquire::Check-Valid-Until"], text=True
    )
    command = ["mmdebstrap", "--quiet", *(options or ["--variant=apt"])]
    command += [f"--aptopt={line}" for line in host_settings.splitlines()]
    subprocess.run([*command, f"--include={','.join(packages)}", suite, str(root)], check=True)
    done.write_text(wanted)


def write_launcher(path: Path, command: Sequence[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    draft.chmod(0o755)
    return draft.replace(path)


def inside(root: Path, program: str) -> list[str]:
    """The command that runs `program` from `root`, with the host's other paths unchanged."""
    return [
        *("bwrap", "--bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--die-with-parent"),
        *("--ro-bind", f"{root}/usr", "/usr", "--ro-bind", f"{root}/etc", "/etc"),
        *("--setenv", "PATH", "/usr/bin", program),
    ]
