"""A server's log, and its watch on the models folder."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event

from graspd_services.server.changes import Changes

LOGGING = """
import logging, sys
from graspd_services.server.logs import JsonLines
logging.basicConfig(level="INFO", format="%(message)s", handlers=[JsonLines("grasp")])
for number in range(int(sys.argv[1])):
    logging.error("line %d", number, exc_info=ValueError("two\\nlines"), extra={"fields": {"code": "INTERNAL"}})
"""


def test_each_event_is_one_line_even_just_before_exit():
    done = subprocess.run([sys.executable, "-c", LOGGING, "3"], capture_output=True, check=True)
    events = [json.loads(line) for line in done.stderr.splitlines()]
    assert [event["message"] for event in events] == [f"line {number}\nValueError: two\nlines" for number in range(3)]
    assert {(event["level"], event["service"], event["code"]) for event in events} == {("error", "grasp", "INTERNAL")}


def test_a_log_that_nobody_reads_stalls_neither_work_nor_exit():
    with subprocess.Popen([sys.executable, "-c", LOGGING, "10000"], stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert 0 < len(process.stderr.readlines()) < 10_000


def test_a_change_is_reported_even_during_loading_or_behind_a_link_that_is_moved(tmp_path):
    for release in ("one", "two"):
        (tmp_path / release / "grasp").mkdir(parents=True)
        (tmp_path / release / "grasp/model.onnx").write_text(release)
    models, stopping, reported = tmp_path / "models", Event(), SimpleQueue()
    models.symlink_to("one")
    changes, file = Changes(models), models / "grasp/model.onnx"
    file.write_text("while loading")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [reported.put(file.read_text()) for _ in changes.settled(stopping)])
        try:
            assert reported.get(timeout=60) == "while loading"
            (tmp_path / "next").symlink_to("two")
            (tmp_path / "next").replace(models)
            assert reported.get(timeout=60) == "two"
        finally:
            stopping.set()


def test_a_slow_copy_is_reported_once_and_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("graspd_services.server.changes.QUIET_SECONDS", 1.5)  # Past any stall of this test's own.
    (tmp_path / "grasp").mkdir()
    changes, file, stopping, reported = Changes(tmp_path), tmp_path / "grasp/model.onnx", Event(), SimpleQueue()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [reported.put(file.stat().st_size) for _ in changes.settled(stopping)])
        try:
            with file.open("wb", buffering=0) as copy:
                for _ in range(20):
                    copy.write(b"x")
                    stopping.wait(0.1)
            assert reported.get(timeout=60) == 20
        finally:
            stopping.set()
