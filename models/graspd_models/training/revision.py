"""Which code is running."""

import json
import os
import subprocess
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parents[1]
UNKNOWN = "unknown"
_IN_CLONE = Path("models/graspd_models")


class Revision(NamedTuple):
    commit: str | None = None
    """With `-dirty` after it where the tree had uncommitted changes."""
    version: str | None = None
    """Of an installed package."""

    def __str__(self) -> str:
        return self.commit or self.version or UNKNOWN


def revision_of(package: Path) -> Revision:
    return _installed(package) or Revision(_checked_out(package))


def _installed(package: Path) -> Revision | None:
    """From pip's records beside the package. Those elsewhere on the path describe some other copy."""
    for installed in distributions(name="graspd", path=[str(package.parent)]):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        return Revision(origin.get("vcs_info", {}).get("commit_id"), installed.version)
    return None


def _checked_out(package: Path) -> str | None:
    """Only in a clone of graspd: a repository around a copy of it has commits of something else."""
    root = package.parent.parent
    if package != root / _IN_CLONE or not (root / ".git").exists():
        return None
    with suppress(OSError, subprocess.CalledProcessError):
        _git(root, "ls-files", "--error-unmatch", str(_IN_CLONE))
        commit = _git(root, "rev-parse", "HEAD")
        edited = _git(root, "status", "--porcelain", "--untracked-files=no")
        # New files count only inside the packages, since users keep recordings and models in their clones.
        added = _git(root, "ls-files", "--others", "--exclude-standard", ":(glob)*/graspd*/**")
        return f"{commit}-dirty" if edited or added else commit
    return None


def _git(root: Path, *arguments: str) -> str:
    # Under a hook, GIT_DIR and its like name the hook's repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "--no-optional-locks", *arguments]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, check=True)
    return done.stdout.decode(errors="replace").strip()


RUNNING = revision_of(PACKAGE)  # Read at import, because the clone may move on during a long run.
