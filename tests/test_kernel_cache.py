"""Nothing that is wrong with the cache stops a kernel, or makes it run the wrong code."""

import os
import runpy
import shutil
import subprocess
import sys

import numba
import pytest

from graspd_kernels import cache
from graspd_services.server.allocator import restart_if_compiled
from staging import disk_full_at

SOURCE = """
from graspd_kernels import kernel
@kernel
def scaled(x): return SCALE * x
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Defines a kernel afresh, as a new process would. Gives its answer, and whether that came from the cache."""
    (tmp_path / "tiny.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "chosen"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "chosen"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(cache, "unsaved", [])

    def answer(scale=2):
        scaled = runpy.run_path(str(tmp_path / "tiny.py"), {"SCALE": scale}, "builtins")["scaled"]
        return scaled(21), bool(scaled.stats.cache_hits)

    return answer


def flip_a_bit(content):
    at = content.index(b"ELF") + 80 if b"ELF" in content else len(content) // 2  # In the machine code.
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[:40]),
        ("nbc", lambda content: content[:400]),
        ("nbc", lambda content: bytes(len(content))),
        ("nbc", flip_a_bit),
    ],
)
def test_a_damaged_cache_is_replaced(run, tmp_path, suffix, damage):
    assert run() == (42, False)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(42, False), (42, True)]


def test_a_full_disk_neither_stops_a_kernel_nor_revives_its_older_code(run, tmp_path):
    assert run(scale=2) == (42, False)
    (index,) = tmp_path.rglob("*.nbi")
    with disk_full_at(index.stat().st_size + 100):
        assert run(scale=3) == (63, False)
    assert [run(scale=3), run(scale=3)] == [(63, False), (63, True)]


def test_a_server_restarts_only_if_that_spares_it_compiling(run, monkeypatch, caplog):
    restarts = []
    monkeypatch.setattr(os, "execve", lambda *arguments: restarts.append(arguments))
    with restart_if_compiled():
        run(scale=2)
    assert len(restarts) == 1
    with restart_if_compiled(), disk_full_at(0):
        run(scale=3)
        run(scale=4)
    assert len(restarts) == 1
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


@pytest.mark.parametrize("exposure", ["open to all", "another user's"])
def test_a_cache_that_others_could_have_written_is_not_read(run, tmp_path, exposure):
    assert [run(), run()] == [(42, False), (42, True)]
    (folder,) = (tmp_path / "chosen").iterdir()
    if exposure == "open to all":
        folder.chmod(0o777)
    elif os.geteuid() == 0:
        folder.parent.chmod(0o1777)
        os.chown(folder, 12345, -1)
    else:
        pytest.skip("only root can give a folder away")
    assert run() == (42, False)


def test_a_read_only_install_and_home_use_what_is_cached_and_compile_the_rest(tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this system gives no mount namespace")
    (tmp_path / "tiny.py").write_text(
        f"SCALE = 2{SOURCE}import sys\n"
        "print([scaled(eval(x)) for x in sys.argv[1:]], sum(scaled.stats.cache_hits.values()))"
    )
    script = 'cd "$HOME" && "$0" tiny.py 21 && mount -o bind,ro . . && cd "$HOME" && "$0" tiny.py 21 0.25'
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, sys.executable], env=environment, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["[42] 0", "[42, 0.5] 1"], done.stderr
    assert done.stderr.startswith("Kernels cannot be cached")
