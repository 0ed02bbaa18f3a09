"""Compiles the message packages that have no wheel, into the environment that runs this.

python -m testbed.ros_interfaces
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from showtell.integrations.ros.messages import VISION_MSGS

PACKAGES = {
    "vision_msgs": VISION_MSGS,
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
}
MANIFEST = """<package format="3">
<name>{name}</name><version>0.0.0</version><description>For tests</description>
<maintainer email="nobody@example.org">nobody</maintainer><license>MIT</license>
<member_of_group>rosidl_interface_packages</member_of_group>
</package>"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project({name})
foreach(package ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES std_msgs geometry_msgs)
ament_package()
"""


def install(name, messages, folder):
    (folder / "msg").mkdir()
    for message, fields in messages.items():
        (folder / f"msg/{message}.msg").write_text(fields.replace(", ", "\n") + "\n")
    files = " ".join(f"msg/{message}.msg" for message in messages)
    (folder / "package.xml").write_text(MANIFEST.format(name=name))
    (folder / "CMakeLists.txt").write_text(PROJECT.format(name=name, files=files))
    settings = [f"-DCMAKE_{key}={sys.prefix}" for key in ("INSTALL_PREFIX", "PREFIX_PATH")]
    for words in (
        ["-B", "build", f"-DPython3_EXECUTABLE={sys.executable}", "-Wno-dev", *settings],
        ["--build", "build", "--target", "install"],
    ):
        subprocess.run(
            [Path(sys.prefix, "bin/cmake"), *words],
            cwd=folder,
            env={**os.environ, "AMENT_PREFIX_PATH": sys.prefix},
            stdout=subprocess.DEVNULL,
            check=True,
        )


def point_at_our_python():
    """The wheels' CMake files name the Python with which they were built."""
    for file in Path(sys.prefix, "share").glob("*/cmake/*.cmake"):
        file.write_text(re.sub(r"/opt/python/cp\w+-cp\w+", sys.prefix, file.read_text()))


if __name__ == "__main__":
    point_at_our_python()
    for name, messages in PACKAGES.items():
        with tempfile.TemporaryDirectory() as folder:
            install(name, messages, Path(folder))
