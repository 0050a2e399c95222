"""A station on loopback, a camera that a test can change, and callers for both of the station's ports."""

import json
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from copy import copy
from http.client import HTTPConnection, HTTPSConnection
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from scipy.spatial.transform import Rotation

from graspd.geometry import make_pose
from graspd.values.options import PlanOptions
from graspd_services.server.security import Security
from graspd_tools.station.core import Station
from graspd_tools.station.frames import LiveFrames
from graspd_tools.station.listening import Listener, bind

WORKSPACE = ((-0.2, -0.25, 0), (0.2, 0.25, 0.3))
OPEN = Security()


def stamped(frame, timestamp):
    """Quicker than `replace`, which checks the images again."""
    vars(made := copy(frame))["timestamp"] = timestamp
    return made


class Eye:
    """It sees `frame`, or raises it."""

    def __init__(self, frame):
        self.frame, self.reads = frame, 0

    def read(self):
        self.reads += 1
        if isinstance(self.frame, Exception):
            raise self.frame
        return stamped(self.frame, time.time())


class Cell:
    def __init__(self, http_url, tcp_url):
        self.http, self.tcp, self.metrics_url = urlsplit(http_url), urlsplit(tcp_url), f"{http_url}/metrics"

    def post(self, path, body=b"", headers=None, tls=None, method="POST"):
        kind, more = (HTTPSConnection, {"context": tls}) if tls else (HTTPConnection, {})
        with closing(kind(self.http.netloc, timeout=60, **more)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
            answer = connection.getresponse()
            text = answer.read().decode()
        parsed = json.loads(text) if answer.headers["content-type"] == "application/json" else text
        code, plan = answer.headers["graspd-status"], answer.headers["graspd-plan"]
        return SimpleNamespace(
            http=answer.status, code=code and int(code), plan=plan, body=parsed, headers=answer.headers
        )

    def connect(self, tls=None):
        connection = socket.create_connection((self.tcp.hostname, self.tcp.port), 60)
        return Line(tls.wrap_socket(connection, server_hostname=self.tcp.hostname) if tls else connection)


class Line:
    def __init__(self, connection):
        self.socket, self.file = connection, connection.makefile("rb")

    def send(self, data):
        self.socket.sendall(data)
        return self.file.readline().decode()

    def ask(self, text):
        return numbers_of(self.send(text.encode() + b"\n"))

    def why(self):
        return self.send(b"why\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()


def numbers_of(reply):
    assert reply.startswith("(") and reply.endswith(")\n"), reply
    numbers = [float(word) for word in reply[1:-2].split(",")]
    assert len(numbers) == 8
    return numbers


def pose_of(numbers):
    return make_pose(Rotation.from_rotvec(numbers[4:7]).as_matrix(), numbers[1:4])


def row_of(pose):
    return np.append(pose[:3, 3], Rotation.from_matrix(np.array(pose[:3, :3])).as_rotvec()).tolist()


@contextmanager
def serving(camera, planner, security=OPEN, wrist=None, max_age=60, **options):
    station = Station(LiveFrames(camera), planner, PlanOptions(workspace=WORKSPACE, **options), wrist, max_age)
    with bind("127.0.0.1", 0, "http") as http, bind("127.0.0.1", 0, "tcp") as tcp:
        listener = Listener(station, http, tcp, security)
        (thread := Thread(target=listener.run)).start()
        try:
            yield Cell(listener.http_url, listener.tcp_url)
        finally:
            listener.stop()
            thread.join()


def arguments_for(source, *more):
    ports = ["--http-port", 0, "--tcp-port", 0, "--max-age", 60]
    return [str(each) for each in ("station", "--source", source, "--workspace", *np.ravel(WORKSPACE), *ports, *more)]


@contextmanager
def running_station(source, *more, **popen):
    command = [sys.executable, "-m", "graspd_cli", *arguments_for(source, *more)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            *_, http_url, _, tcp_url = process.stdout.readline().split()
            yield Cell(http_url, tcp_url)
        finally:
            process.terminate()
    assert process.returncode == 0
