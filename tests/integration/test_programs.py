# SPDX-License-Identifier: GPL-3.0-or-later
"""The programs that jobs carry, against real MinIO, XFS, ufw and firewalld."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.programs import bucket as s3

from tests.integration.pwsh_driver import QUIET
from tests.integration.runners import eventually

PROJECT = Path(__file__).parents[2]
PROGRAMS = PROJECT / "plugins/plugin_utils/tools/programs"
MINIO, PWSH = PROJECT / ".tools/conda/bin/minio", PROJECT / ".tools/pwsh/bin/pwsh"
KEYS = {"S3_ACCESS_KEY": "tester", "S3_SECRET_KEY": "a/secret+key"}
MIB = 2**20
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class Refused(Exception):
    pass


def command(program, *arguments):
    interpreter = [sys.executable] if program.endswith(".py") else [PWSH, "-NoProfile", "-NonInteractive", "-File"]
    return [str(part) for part in (*interpreter, PROGRAMS / program, *arguments)]


def run(program, *arguments, inside=(), **env):
    argv = [*inside, *command(program, *arguments)]
    done = subprocess.run(argv, env=os.environ | QUIET | KEYS | env, capture_output=True, text=True, timeout=120)
    if done.returncode:
        assert (done.returncode, done.stdout) == (1, "")
        assert "Traceback" not in done.stderr
        raise Refused(done.stderr)
    return json.loads(done.stdout)


def twins(name):
    return sorted(path.name for path in PROGRAMS.glob(f"{name}.p*") if path.suffix == ".py" or PWSH.exists())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def minio(folder, scheme):
    if not MINIO.exists():
        pytest.skip("MinIO is not installed")
    address = f"127.0.0.1:{free_port()}"
    user = {"MINIO_ROOT_USER": KEYS["S3_ACCESS_KEY"], "MINIO_ROOT_PASSWORD": KEYS["S3_SECRET_KEY"]}
    env = {"HOME": str(folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off", **user}
    argv = [MINIO, "server", "--quiet", "--address", address, "--certs-dir", folder / "certs", folder / "data"]
    with subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL) as server:
        try:
            run("bucket.py", "create", f"{scheme}://{address}", "first", "us-east-1", "insecure", S3_WAIT="60")
            yield f"{scheme}://{address}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    yield from minio(tmp_path_factory.mktemp("minio"), "http")


@pytest.fixture(scope="module")
def self_signed_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    (folder / "certs").mkdir()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout private.key -out public.crt"
    subprocess.run(request.split(), cwd=folder / "certs", check=True, capture_output=True)
    yield from minio(folder, "https")


@pytest.fixture(params=twins("bucket"))
def bucket(request, url):
    def call(verb, *prefix, name=None, url=url, trust="verify", **env):
        return run(request.param, verb, url, name or call.name, "us-east-1", trust, *prefix, **env)

    call.name = f"shakedown-{uuid.uuid4().hex}"
    return call


@pytest.fixture
def direct(bucket, url, monkeypatch):
    """The test's own way into the bucket."""
    for variable, value in KEYS.items():
        monkeypatch.setenv(variable, value)
    return s3.Bucket(url, bucket.name, "us-east-1", verify=True)


def test_a_buckets_life(bucket, direct):
    bucket("create")
    with pytest.raises(Refused, match="exists"):
        bucket("create")
    keys = [*(f"a b/{number}" for number in range(1005)), "a b/é & <ü>+", "a c/other"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: direct.call("PUT", {}, "12345", key), keys))
    assert bucket("count", "a b/") == {"objects": 1006, "bytes": 5030}
    with pytest.raises(Refused, match="prefix"):
        bucket("sweep", "")
    bucket("sweep", "a b/")
    assert bucket("count", "a") == {"objects": 1, "bytes": 5}
    bucket("remove")
    assert not direct.exists()
    bucket("remove")


def test_only_an_empty_unversioned_bucket_is_adopted(bucket, direct):
    with pytest.raises(Refused, match="exist"):
        bucket("adopt")
    direct.make()
    bucket("adopt")
    direct.call(
        "PUT", {"versioning": ""}, "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
    )
    with pytest.raises(Refused, match="version"):
        bucket("adopt")
    direct.call("PUT", {}, "data", "key")
    with pytest.raises(Refused, match="empty"):
        bucket("adopt")


def test_a_users_bucket_is_never_removed(bucket):
    with pytest.raises(Refused, match="shakedown-"):
        bucket("remove", name="first")
    bucket("reach", name="first")


@pytest.mark.parametrize(("variable", "cause"), [("S3_ACCESS_KEY", "wrong key"), ("S3_SECRET_KEY", "wrong secret")])
def test_bad_keys_are_told_apart(bucket, variable, cause):
    with pytest.raises(Refused, match=f"(?i){cause}"):
        bucket("reach", name="first", **{variable: "mistyped"})


def test_an_untrusted_certificate_is_refused_unless_allowed(bucket, self_signed_url):
    with pytest.raises(Refused, match="not trusted"):
        bucket("reach", name="first", url=self_signed_url)
    bucket("reach", name="first", url=self_signed_url, trust="insecure")


def test_a_closed_port_and_a_web_server_are_named(bucket):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<html>Welcome</html>")

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(Refused, match=r"(?i)not an S3 endpoint"):
            bucket("count", "a", url=address)
        server.shutdown()
    with pytest.raises(Refused, match=r"(?i)not reachable"):
        bucket("reach", url=address)


def test_a_skewed_clock_is_corrected(url, monkeypatch):
    for variable, value in KEYS.items():
        monkeypatch.setenv(variable, value)
    true_time = s3.time.time
    monkeypatch.setattr(s3.time, "time", lambda: true_time() - 7200)
    assert s3.Bucket(url, "first", "us-east-1", verify=True).exists()


@pytest.fixture
def namespace():
    """Runs commands with a network and mounts of their own. Everything in it ends with the test."""
    argv = ["unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-c"]
    with subprocess.Popen([*argv, "ip link set lo up; echo; exec sleep 600"], stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        kinds = {"net": "net", "mount": "mnt", "pid": "pid_for_children"}
        enter = ["nsenter", *(f"--{option}=/proc/{holder.pid}/ns/{name}" for option, name in kinds.items())]

        def shell(script):
            return subprocess.check_output([*enter, "sh", "-ec", script], text=True, timeout=120)

        shell.enter = enter
        yield shell
        holder.kill()


def ping(namespace, server, client, address, mtu):
    argv = [*namespace.enter, *command(server, "serve", address, 5300, 60)]
    with subprocess.Popen(argv, env=os.environ | QUIET, stdout=subprocess.DEVNULL) as serving:
        eventually(lambda: ":5300" in namespace("ss -uln"))
        result = run(client, "ping", address, address, 5300, 10, 0.01, mtu, inside=namespace.enter)
        assert serving.wait(30) == 0
    return result


@needs_root
@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
@pytest.mark.parametrize("client", twins("echo"))
@pytest.mark.parametrize("server", twins("echo"))
def test_echo_measures_a_clean_path(namespace, server, client, address):
    result = ping(namespace, server, client, address, 9000)
    assert (result["sent"], result["received"], len(result["rtts"]), result["path_mtu"]) == (10, 10, 10, 9000)
    assert min(result["rtts"]) > 0


@needs_root
@pytest.mark.parametrize("client", twins("echo"))
@pytest.mark.parametrize(
    "narrow",
    [
        "ip link set lo mtu 1500",
        "nft 'add table inet t; add chain inet t c { type filter hook input priority 0; };"
        " add rule inet t c meta length > 1500 drop'",
    ],
    ids=["refused", "dropped"],
)
def test_echo_finds_a_narrow_path(namespace, client, narrow):
    namespace(narrow)
    assert ping(namespace, "echo.py", client, "127.0.0.1", 9000)["path_mtu"] == 1500


@needs_root
def test_echo_without_a_partner_ends_by_itself(namespace):
    assert run("echo.py", "serve", "127.0.0.1", 5300, 0.1, inside=namespace.enter) == {"answered": 0}
    with pytest.raises(Refused, match="no answer"):
        run("echo.py", "ping", "127.0.0.1", "127.0.0.1", 5300, 10, 0.01, 1500, inside=namespace.enter)


def firewall(namespace, verb, kind):
    sources = ["192.0.2.2", "192.0.2.3", "2001:db8::1"]
    return run(
        "firewall.py", verb, kind, "shakedown-r1", 5201, 5210, "192.0.2.1", 300, *sources, inside=namespace.enter
    )


@needs_root
@pytest.mark.skipif(not Path("/etc/ufw/ufw.conf").exists(), reason="ufw is not installed")
def test_ufw_gets_back_the_rules_that_it_had(namespace, tmp_path):
    namespace(f"cp -a /etc/ufw {tmp_path}; mount --bind {tmp_path}/ufw /etc/ufw; mount -t tmpfs none /run")
    namespace("ufw allow proto tcp from 192.0.2.2 to 192.0.2.1 port 5201:5210 comment mine")
    namespace("ufw deny proto udp from 192.0.2.2 to 192.0.2.1 port 5201:5210")
    before = namespace("ufw show added")
    firewall(namespace, "open", "ufw")
    assert "allow from 192.0.2.3 to 192.0.2.1 port 5201:5210 proto udp" in namespace("ufw show added")
    firewall(namespace, "close", "ufw")
    assert namespace("ufw show added") == before
    assert firewall(namespace, "close", "ufw") == {"rules": 0}


@needs_root
@pytest.mark.skipif(not Path("/etc/firewalld/firewalld.conf").exists(), reason="firewalld is not installed")
def test_firewalld_gets_back_the_rules_that_it_had(namespace, tmp_path):
    namespace(f"cp -a /etc/firewalld {tmp_path}; mount --bind {tmp_path}/firewalld /etc/firewalld")
    namespace("mount -t tmpfs none /run; mount -t tmpfs none /var/log; mkdir /run/dbus; dbus-daemon --system --fork")
    namespace("firewalld --nofork --nopid >/dev/null 2>&1 &")
    eventually(lambda: namespace("firewall-cmd --state 2>&1 || true") == "running\n")
    rule = 'rule family="ipv4" source address="192.0.2.2" destination address="192.0.2.1" port port="5201-5210"'
    namespace(f"""firewall-cmd --add-rich-rule='{rule} protocol="tcp" accept'""")
    before = namespace("firewall-cmd --list-all-zones")
    assert firewall(namespace, "open", "firewalld") == {"rules": 4}
    assert "ip saddr 192.0.2.3 udp dport 5201-5210" in namespace("nft list ruleset")
    assert firewall(namespace, "close", "firewalld") == {"rules": 4}
    assert namespace("firewall-cmd --list-all-zones") == before


def clone(namespace, folder):
    namespace(f"cd {folder}; for f in a b; do yes $f | head -c {4 * MIB} > $f; done; yes i | head -c {MIB} > i")
    names = [folder / name for name in ("i", "a", "b")]
    return run("clone.py", folder / "out", MIB // 2, 0.25, *names, inside=namespace.enter)


@needs_root
@pytest.mark.skipif(not shutil.which("mkfs.xfs"), reason="xfsprogs is not installed")
def test_clone_shares_blocks_on_xfs(namespace, tmp_path):
    folder = tmp_path / "xfs"
    namespace(f"cd {tmp_path}; truncate -s 320M image; mkfs.xfs -q image; mkdir xfs; mount -o loop image xfs")
    result = clone(namespace, folder)
    assert (result["bytes"], result["blocks"]) == (8 * MIB, 16)
    output = namespace(f"cat {folder}/out")
    assert (len(output), output.count("i")) == (8 * MIB, MIB)
    assert "b" not in output[: 4 * MIB]
    assert "shared" in namespace(f"filefrag -v {folder}/out")
    with pytest.raises(Refused, match="exists"):
        clone(namespace, folder)


@needs_root
def test_clone_says_when_it_is_not_supported(namespace, tmp_path):
    namespace(f"mount -t tmpfs none {tmp_path}")
    assert list(clone(namespace, tmp_path)) == ["unsupported"]
    assert "out" not in namespace(f"ls {tmp_path}")
