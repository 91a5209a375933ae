"""A real Ray cluster on loopback, whose nodes have one core each. Only Linux has the addresses."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest import mock

TOKEN = secrets.token_hex()


@contextmanager
def node(ip, *options, environment):
    """All its processes are in one group."""
    own = [f"--node-ip-address={ip}", "--num-cpus=1", "--object-store-memory=80000000"]
    ray = [Path(sys.executable).with_name("ray"), "start", "--block", *own, *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        ray, env=environment, cwd="/", start_new_session=True, **streams
    ) as process:
        try:
            said = [""]
            while "--block" not in said[-1]:
                said.append(process.stdout.readline())
                assert said[-1], "".join(said)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def head_node(**variables):
    """Its address, and what starts a second node. Ray's own reports meet a proxy that refuses."""
    driver = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_TOKEN": TOKEN}
    with (
        mock.patch.dict(os.environ, driver),
        socket.socket() as closed,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as logs,
    ):
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        variables |= {"http_proxy": proxy, "https_proxy": proxy, "PYTHONUNBUFFERED": "1"}
        variables |= {"no_proxy": "127.0.0.0/8,127.0.0.1", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
        start = partial(node, environment=os.environ | variables)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        quiet = "--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={logs}"
        with start("127.0.0.2", "--head", f"--port={port}", *quiet):
            address = f"127.0.0.2:{port}"
            yield address, partial(start, "127.0.0.3", f"--address={address}")
