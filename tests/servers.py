"""Real processes on this machine's loopback: the service, its workers, and PostgreSQL."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Process:
    """A `venmorph` command that runs while it is entered. Settings are given by their names."""

    def __init__(self, command, data_dir, **settings):
        settings = {"data_dir": data_dir, "takeover_seconds": 3, **settings}
        self.environment = os.environ | {
            f"VENMORPH_{k.upper()}": str(v) for k, v in settings.items()
        }
        self.command = [sys.executable, "-m", "venmorph_app", command]

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, stdout=log, stderr=log
            )
        wait_until(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, self.log

    def is_ready(self):
        return "scores jobs" in self.log

    @property
    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.log_path = Path(self._folder.name, "log")
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()


class Server(Process):
    def __init__(self, data_dir, **settings):
        port = free_port()
        super().__init__("serve", data_dir, port=port, **settings)
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=120)

    def is_ready(self):
        try:
            return self.http.get("/health").is_success
        except httpx.TransportError:
            return False

    def post(self, path, *files, **options):
        return self.http.post(path, files=[("file", file) for file in files], **options)

    def submit(self, *files, **query):
        response = self.post("/jobs", *files, params=query)
        assert response.status_code == 202, response.text
        return response.headers["location"]

    def n_finished(self, job):
        status = self.http.get(job).json()
        return status["done"] + status["failed"]

    def results(self, job, seconds=120):
        wait_until(lambda: self.http.get(job).json().get("status") == "done", seconds)
        return [json.loads(line) for line in self.http.get(f"{job}/results").content.splitlines()]

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()


class Postgres:
    """A throwaway cluster. PostgreSQL will not run as root, so root lends it another user."""

    programs = next(
        (
            p.parent
            for p in [
                *Path("/usr/lib/postgresql").glob("*/bin/initdb"),
                *map(Path, filter(None, [shutil.which("initdb")])),
            ]
        ),
        None,
    )

    def __enter__(self):
        self.folder, self.port = tempfile.mkdtemp(), free_port()
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.url = f"postgresql://venmorph@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "--username=venmorph", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def start(self):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1"
        self._run("pg_ctl", "start", "--wait", "-l", f"{self.folder}/log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def __exit__(self, *_):
        if Path(self.folder, "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextmanager
def _listening(port, *command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            wait_until(lambda: process.poll() is not None or _is_open(port))
            assert process.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            process.terminate()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pgbouncer(database):
    """In transaction mode, which keeps nothing of a session."""
    port, folder = free_port(), Path(database.folder)
    (folder / "users").write_text('"venmorph" ""\n')
    (folder / "bouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={database.port}\n[pgbouncer]\n"
        f"listen_addr=127.0.0.1\nlisten_port={port}\nunix_socket_dir=\npool_mode=transaction\n"
        f"auth_type=trust\nauth_file={folder}/users\n"
    )
    with _listening(port, program("pgbouncer"), folder / "bouncer.ini", user=database.user):
        yield database.url.replace(str(database.port), str(port))


@contextmanager
def tls_proxy(folder, location):
    """nginx with a certificate for localhost, which is `folder / "cert.pem"`."""
    port = free_port()
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost "
        "-addext subjectAltName=DNS:localhost"
    )
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; error_log stderr; events {} "
        f"http {{ access_log off; {' '.join(f'{kind}_temp_path {kind};' for kind in kinds)} "
        f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; "
        f"ssl_certificate_key key.pem; {location} }} }}"
    )
    with _listening(port, program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"):
        yield f"https://localhost:{port}"
