"""Runs ``showtell find ... --ray`` on a cluster of two workers, and kills one that is busy."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from showtell.integrations.cluster import keep_to_this_machine


def main():
    from ray.cluster_utils import Cluster

    small = {"object_store_memory": 80 << 20}
    cluster = Cluster(True, False, {"num_cpus": 0, "include_dashboard": False} | small)
    try:
        doomed, _ = (cluster.add_node(num_cpus=1, **small) for _ in range(2))
        command = [sys.executable, "-m", "showtell", *sys.argv[1:], "--ray", cluster.address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as find:
            lines = [find.stdout.readline()]
            cluster.remove_node(doomed, allow_graceful=False)
            assert find.poll() is None, "It was over before the worker was killed."
            lines += find.stdout
        Path("spread.jsonl").write_text("".join(lines))
        return find.returncode
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TMPDIR"] = home  # For what the killed worker leaves behind.
        keep_to_this_machine(Path(home))
        sys.exit(main())
