"""librealsense's software device: the real SDK, fed with frames of our own."""

import threading
import time

import numpy as np
import pyrealsense2 as rs

NO_DISTORTION = ("none", [0] * 5)


class SoftwareCamera:
    """Its colour camera is `baseline` to the right of its depth camera. Each image comes with its intrinsics.
    `lens` is the colour camera's distortion model, by name, and its coefficients."""

    def __init__(self, depth, color, metres_per_unit, baseline, serial="1234", lens=NO_DISTORTION):
        self.device, self.closed = rs.software_device(), False
        self.sending = threading.Lock()
        """Hold it to stall the camera."""
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.units, self.images = metres_per_unit, [np.rint(depth[0] / metres_per_unit).astype(np.uint16), color[0]]
        self.sensors = [self.device.add_sensor(name) for name in ("Depth", "Color")]
        self.sensors[0].add_read_only_option(rs.option.depth_units, metres_per_unit)
        self.profiles = [
            self._stream(0, rs.stream.depth, rs.format.z16, depth[1], NO_DISTORTION),
            self._stream(1, rs.stream.color, rs.format.rgb8, color[1], lens),
        ]
        extrinsics = rs.extrinsics()
        extrinsics.rotation, extrinsics.translation = np.eye(3).ravel().tolist(), [-baseline, 0, 0]
        self.profiles[0].register_extrinsics_to(self.profiles[1], extrinsics)
        self.device.create_matcher(rs.matchers.default)
        self.thread = threading.Thread(target=self._feed)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.closed = True
        self.thread.join()

    def send(self, number):
        now = 1000 * time.time()
        for sensor, profile, image in zip(self.sensors, self.profiles, self.images, strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = image, image.strides[0], image.strides[1]
            frame.timestamp, frame.domain, frame.frame_number = now, rs.timestamp_domain.system_time, number
            frame.profile, frame.depth_units = profile.as_video_stream_profile(), self.units
            sensor.on_video_frame(frame)

    def _feed(self):
        number = 0
        while not self.closed:
            time.sleep(1 / 30)
            with self.sending:
                self.send(number := number + 1)

    def _stream(self, index, kind, pixel_format, pinhole, lens):
        intrinsics, stream = rs.intrinsics(), rs.video_stream()
        stream.height, stream.width = intrinsics.height, intrinsics.width = self.images[index].shape[:2]
        intrinsics.fx, intrinsics.fy, intrinsics.ppx, intrinsics.ppy = pinhole.fx, pinhole.fy, pinhole.cx, pinhole.cy
        intrinsics.model, intrinsics.coeffs = getattr(rs.distortion, lens[0]), list(lens[1])
        stream.type, stream.fmt, stream.uid, stream.fps = kind, pixel_format, index, 30
        stream.bpp, stream.intrinsics = self.images[index].strides[1], intrinsics
        return self.sensors[index].add_video_stream(stream)
