from setuptools import setup

NAME = "graspd_ros"

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=[NAME],
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", ["launch/graspd.launch.xml"]),
        (f"share/{NAME}/config", ["config/cell.yaml"]),
    ],
    entry_points={"console_scripts": [f"station = {NAME}.node:main"]},
)
