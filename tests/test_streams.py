import asyncio
import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from urllib.request import urlopen
from zipfile import ZipFile

import numpy as np
import pytest

from graspd import AsyncClient, CameraError, Client, InvalidInput, Unavailable
from graspd.live.newest import SHORTEST_PERIOD
from graspd.picking import clear_table
from graspd.rpc.watching import AWAY
from graspd_services.process import running_server
from staging import at, block_held, eventually, graspd, photograph, save_frame, set_table, summary


class StillCamera:
    """One scene, with new noise in each frame. A frame that it holds while stalled arrives late."""

    def __init__(self, frame, period=1 / 30):
        self.frame, self.rng, self.running = frame, np.random.default_rng(0), threading.Event()
        self.running.set()
        self.period, self.stamps = period, []

    def read(self):
        time.sleep(self.period)
        taken, noise = time.time(), self.rng.standard_normal(self.frame.depth.shape, np.float32) * 0.0007
        self.stamps.append(taken)
        self.running.wait()
        return replace(self.frame, depth=self.frame.depth + noise * (self.frame.depth > 0), timestamp=taken)


def test_the_best_grasp_does_not_flicker_on_a_still_scene(client, frame):
    with client.watch(StillCamera(frame)) as watch:
        plans = list(islice(watch, 25))
    assert max(np.abs(plan.grasps[0].pose - plans[0].grasps[0].pose).max() for plan in plans) < 0.001
    assert (np.diff([plan.frame_number for plan in plans]) > 0).all()
    assert all(0 < plan.age <= 1 for plan in plans)


def test_objects_keep_their_ids_as_others_go_and_the_camera_moves(client, world):
    set_table(world)
    with client.stream() as stream:
        ids = {block_held(grasp): grasp.object_id for grasp in stream.plan(photograph(world)[0]).grasps}
        world.remove(world.objects[0])
        frame, truth = photograph(world, azimuth=35)
        plan = stream.plan(frame, target=ids[2], details=True)
        assert {(block_held(grasp), grasp.object_id) for grasp in plan.grasps} == {(2, ids[2])}
        assert [np.median(plan.labels[truth == label]) for label in (1, 2)] == [ids[1], ids[2]]
        assert plan.shapes.keys() == {ids[1], ids[2]}
        assert not stream.plan(frame, target=ids[0]).grasps


@pytest.mark.parametrize("change", ["nothing", "nudged", "moved", "blocked", "cone"])
def test_the_last_best_grasp_is_kept_until_it_is_wrong(client, world, change):
    set_table(world, [((0.04, 0.04, 0.08), (0, 0))])
    with client.stream() as stream:
        old, options = stream.plan(photograph(world)[0]).grasps[0], {}
        if shift := {"nudged": 0.008, "moved": 0.015}.get(change):  # After a nudge, the old grasp would still fit.
            world.place(world.objects[0], at(*(shift * old.pose[:2, 1]), 0.04))
        elif change == "blocked":
            options = {"obstacles": [old.pregrasp[:3, 3] + [[-0.005], [0.005]]]}
        elif change == "cone":
            options = {"approach": (old.pose[:3, 2] + 0.5 * old.pose[:3, 1], 0.1)}
        # With another seed, only memory can bring the same grasp back.
        grasps = stream.plan(photograph(world)[0], seed=1, **options).grasps
    assert grasps
    assert any(np.abs(grasp.pose - old.pose).max() < 0.003 for grasp in grasps) == (change == "nothing")


def test_a_slow_consumer_gets_the_newest_frame(client, frame):
    # The camera outruns the planner, so another frame is on its way when the consumer turns away.
    with client.watch(camera := StillCamera(frame, period=0)) as watch:
        assert len(list(islice(watch, 4))) == 4
        left = len(camera.stamps)
        eventually(lambda: len(camera.stamps) > left + 2 * AWAY / SHORTEST_PERIOD)
        newest = len(camera.stamps) - 2  # The camera may still hold the last.
        second = next(watch)
    assert second.frame_number >= newest
    assert second.timestamp == camera.stamps[second.frame_number]


def test_a_camera_that_stalls_gives_a_named_error_and_then_recovers_with_no_stale_grasp(client, frame):
    camera, errors, held = StillCamera(frame), [], []

    def resume_at_the_second(error):
        errors.append(error)
        if len(errors) == 2:  # By now the frame that the camera holds is well past its age.
            held.append(len(camera.stamps) - 1)
            camera.running.set()

    with client.watch(camera, on_error=resume_at_the_second) as watch:
        next(watch)
        camera.running.clear()
        recovered = next(plan for plan in watch if held)
    assert {type(error) for error in errors} == {CameraError}
    assert recovered.frame_number > held[0]
    assert recovered.timestamp > camera.stamps[held[0]] + 1


def test_a_target_set_while_a_plan_is_awaited_holds_and_cancelled_waits_do_not_pile_up(server, frame):
    async def run():
        (camera := StillCamera(frame)).running.clear()
        async with AsyncClient(server.address) as client, client.watch(camera, max_age=20, target=1) as watch:
            awaited = asyncio.ensure_future(anext(watch))
            await asyncio.sleep(0.2)
            watch.options["target"] = 2
            camera.running.set()
            assert (await awaited).grasps[0].object_id == 2
            camera.running.clear()
            for _ in range(40):
                with suppress(TimeoutError):
                    await asyncio.wait_for(anext(watch), 0.01)
            assert await asyncio.wait_for(asyncio.to_thread(bool, 1), 10)
            camera.running.set()

    asyncio.run(run())


def test_no_arm_moves_on_a_frozen_camera(client, frame):
    class Frozen:
        picks = 0

        def read(self):
            return frame

        def pick(self, grasp):
            self.picks += 1
            return True

    with pytest.raises(CameraError, match="timestamps have stopped"):
        list(clear_table(cell := Frozen(), client, cell))
    assert cell.picks == 1


def test_both_clients_reconnect(server, frame):
    stages = [f"--{stage}={server.address}" for stage in ("detection", "shape", "grasp")]

    async def run():
        with running_server("gateway", *stages) as first:
            blocking, client = Client(first.address), AsyncClient(first.address)
            assert summary(await client.plan(frame)) == summary(blocking.plan(frame))
        with pytest.raises(Unavailable):
            await client.detect(frame)
        async with client, client.watch(StillCamera(frame), on_error=(errors := []).append) as watch:
            waiting = asyncio.ensure_future(anext(watch))
            await asyncio.to_thread(eventually, lambda: errors)
            with running_server("gateway", *stages, "--port", first.address.split(":")[1]), blocking:
                assert (await asyncio.wait_for(waiting, 20)).grasps
                with blocking.watch(StillCamera(frame), on_error=errors.append) as again:
                    assert next(again).grasps
        assert Unavailable in map(type, errors)

    asyncio.run(run())


def test_a_reported_failure_is_avoided_and_counted(server, frame):
    def failures():
        lines = urlopen(server.metrics_url).read().decode().splitlines()
        return next(float(line.split()[1]) for line in lines if 'gripper="franka_hand",outcome="failed"' in line)

    with Client(server.address) as client, client.stream() as stream:
        before, failed = failures(), stream.plan(frame).grasps[0]
        stream.report(failed, succeeded=False)
        assert failures() == before + 1
        assert failed.object_id not in (stream.plan(frame).grasps[0].object_id, client.plan(frame).grasps[0].object_id)
        assert client.plan(frame, avoid=[]).grasps[0].object_id == failed.object_id


def test_saved_calls_replay_to_the_same_answer(client, server, frame, tmp_path):
    with client.stream() as stream:
        stream.plan(frame)
        stream.plan(frame, seed=3, gripper="wsg50")
    client.save_last_call(tmp_path / "plan.zip")
    client.detect(frame)
    client.save_last_call(tmp_path / "detect.zip")
    depth, camera, _ = save_frame(frame, tmp_path)
    graspd("plan", depth, "--camera", camera, "--save", tmp_path / "command.zip", "--server", server.address)
    for name, *where in (["plan"], ["detect", "--server", server.address], ["command", "--server", server.address]):
        assert "the same answer" in graspd("replay", tmp_path / f"{name}.zip", *where).stdout
    with pytest.raises(InvalidInput, match="exists"):
        client.save_last_call(tmp_path / "plan.zip")
    with ZipFile(tmp_path / "plan.zip") as good, ZipFile(tmp_path / "other.zip", "w") as other:
        for name in good.namelist():
            other.writestr(name, b"" if name == "response.pb" else good.read(name))
    assert graspd("replay", tmp_path / "other.zip", "--server", server.address).returncode == 3
