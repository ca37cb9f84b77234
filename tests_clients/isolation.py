"""Runs a client and the scripted model in namespaces whose only network is loopback."""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from model import Model

PATIENCE_SECONDS = 180
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def run(commands, steps, folder, scratch, variables):
    """The requests that the model got while the commands ran in the folder, one after another."""
    record = scratch / "requests.json"
    job = {"commands": commands, "steps": steps, "folder": str(folder), "record": str(record)}
    user = ["--user", "--map-root-user"] if os.geteuid() else []
    unshare = ["unshare", *user, "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*unshare, sys.executable, __file__, scratch],
        input=json.dumps(job),
        env=environment(scratch) | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    (scratch / "client.log").write_text(done.stdout)
    assert done.returncode == 0, done.stdout
    return json.loads(record.read_text())


def environment(scratch):
    """Nothing is inherited, so no client can find a real key or real settings."""
    programs = [Path(sys.executable).parent, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
    return {
        "HOME": str(scratch / "home"),
        "PATH": os.pathsep.join(map(str, programs)),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "TERM": "dumb",
        "DO_NOT_TRACK": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
    }


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def replace_tmp(needed):
    """Clients keep sockets and state under fixed names in /tmp, where a real one may have its own."""
    kept = {path: os.open(path, os.O_PATH) for path in sorted(needed) if path.is_relative_to("/tmp")}
    mount("--types", "tmpfs", "tmpfs", "/tmp")
    for path, handle in kept.items():
        path.mkdir(parents=True, exist_ok=True)
        mount("--no-canonicalize", "--bind", f"/proc/{os.getpid()}/fd/{handle}", path)


def blank_login_profile():
    """Some clients start login shells, for which Debian's profile resets PATH."""
    blank = Path("/tmp/profile")
    blank.touch()
    mount("--bind", blank, "/etc/profile")


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def converse(commands, steps, folder, record):
    model = Model(steps)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    for command in commands:
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, check=True)
    Path(record).write_text(json.dumps(model.requests, indent=1))


def main(scratch):
    assert os.getpid() == 1, "this is only to be started by run(), in new namespaces"
    raise_loopback()
    replace_tmp({scratch, Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]})
    blank_login_profile()
    converse(**json.load(sys.stdin))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
