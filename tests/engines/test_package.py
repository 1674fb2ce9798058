"""The archive and the wheel of `make package`, away from the checkout and the toolchain."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest
from pyiceberg.table import StaticTable

from peers.process import installed
from support import CHECKOUT
from support.capture_db import Shop
from support.catalogs import ROW, Lake
from support.cdc import Feed, at, up
from support.many_tables import Tables
from support.package import built, install_wheel, pip

TOOLCHAIN = Path(os.environ.get("LAKEHAND_TOOLCHAIN") or Path.home() / ".cache/lakehand/toolchain")
OLDEST_GLIBC = TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64"
LOADER = "ld-linux-x86-64.so.2"
GLIBC = [LOADER, "libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0", "libresolv.so.2"]
ODD_NAME = "a [b] *c"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    with tarfile.open(built("*.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    [top] = folder.iterdir()
    return top.rename(folder / "moved")


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    folder = tmp_path_factory.mktemp("target") / ODD_NAME
    install_wheel("--target", folder)
    return folder


@pytest.fixture
def run(lakehand):
    def output(*command, **env):
        return subprocess.check_output(command, cwd=lakehand.folder, env=lakehand.env | env, text=True, timeout=300)

    return output


def test_the_archive_loads_only_its_own_libraries_and_glibc(unpacked, run, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("as when LD_LIBRARY_PATH names Hadoop's libraries")
    (tmp_path / "libsnappy.so.1").write_text("the same")
    listing = run(unpacked / "bin/lakehand", LD_TRACE_LOADED_OBJECTS="1", LD_LIBRARY_PATH=str(tmp_path))
    loaded = {Path(path).resolve() for path in re.findall(r"(/\S+) \(0x", listing)}
    own = set((unpacked / "lib").iterdir())
    assert own < loaded
    assert {path.name for path in loaded - own} <= set(GLIBC)


def test_no_file_names_the_toolchains_folder(unpacked, target):
    files = [path for folder in (unpacked, target) for path in folder.rglob("*") if path.is_file()]
    assert [path.name for path in files if os.fsencode(TOOLCHAIN) in path.read_bytes()] == []
    assert b"/nonexistent/ssl\0" in (unpacked / "lib/libcrypto.so.3").read_bytes()


def test_it_runs_with_nothing_but_the_oldest_glibc(unpacked, lakehand, run):
    """In a root folder that has no /usr, /etc or time zones. Only /dev and /proc are lent to it."""
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("this system allows no user namespaces")
    root = lakehand.folder
    shutil.copytree(unpacked, root / "app", copy_function=os.link)
    for name in ("dev", "lib64", "proc", "tmp"):
        (root / name).mkdir()
    for name in GLIBC:
        shutil.copy(OLDEST_GLIBC / name, root / "lib64")
    (root / "lib64" / LOADER).chmod(0o755)

    def inside(*words):
        script = 'mount --rbind /dev dev && mount --rbind /proc proc && exec unshare --root . /app/bin/lakehand "$@"'
        return run("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *words, HOME="/", TMPDIR="/tmp")

    assert json.loads(inside("demo", "--json"))["status"] == "ok"
    feed = Feed(lakehand, timezone="Asia/Kathmandu")
    feed.write([up(1, at(11, 18, 14), "23:59"), up(1, at(11, 18, 15), "00:00")])
    inside("cdc", "run", "orders", "--date", "2025-02-12")
    assert (feed.values(), feed.day(12)[1]["v"]) == ({1: "00:00"}, "23:59")


def test_it_reaches_s3_and_glue(unpacked, lakehand, run, bucket, glue):
    (lake := Lake(lakehand.folder, "lake")).create("sales.orders")
    target = glue.properties | {"warehouse": bucket.uri("warehouse")}
    lakehand.configure(json.dumps({"catalog": {"lake": lake.settings, "glue": target}}))
    run(unpacked / "bin/lakehand", "copy", "lake:sales.orders", "glue:sales.orders", **bucket.env)
    location = glue.entry("sales.orders")["Parameters"]["metadata_location"]
    assert StaticTable.from_metadata(location, bucket.properties).scan().to_arrow().to_pylist() == ROW.to_pylist()


def test_both_carry_the_licences(unpacked):
    folder = unpacked / "licenses"
    listed = dict(re.findall(r"^(\S+) \S+ \S+: (.+)$", (folder / "README.txt").read_text(), flags=re.MULTILINE))
    assert {
        "libarrow",
        "libpq",
        "librdkafka",
        "croaring",
        "openssl",
        "libstdcxx",
        "icu",
        "tzdata",
        "nlohmann_json",
        "libsqlite",
    } <= listed.keys()
    assert [name for name in listed if not any((folder / name).glob("*"))] == ["libsqlite"]  # public domain
    with zipfile.ZipFile(built("*.whl")) as wheel:
        in_wheel = {name.partition("/licenses/")[2] for name in wheel.namelist() if ".dist-info/licenses/" in name}
    assert in_wheel == {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_a_virtual_environment_gets_the_command_and_loses_it_again(run, tmp_path):
    venv.create(home := tmp_path / "venv", symlinks=True)
    before = {path for path in home.rglob("*") if path.is_file()}
    install_wheel(python=home / "bin/python")
    (tmp_path / "link").symlink_to(home / "bin/lakehand")
    said = json.loads(run(tmp_path / "link", "--version", "--json"))
    code = "import importlib.metadata as m, lakehand; print(m.version('lakehand'), lakehand.version()['commit'])"
    assert run(home / "bin/python", "-B", "-c", code).split() == [said["version"], said["commit"]]
    pip("uninstall", "--yes", "lakehand", python=home / "bin/python")
    assert {path for path in home.rglob("*") if path.is_file()} == before


def test_a_user_install_finds_its_own_build(run, tmp_path):
    python, base = Path(sys.base_prefix, "bin/python3"), {"PYTHONUSERBASE": str(tmp_path / "user")}
    other = tmp_path / "user/lib/python3.0/site-packages/lakehand/native"
    (other / "bin").mkdir(parents=True)
    (other / "build-0123456789abcdef").touch()
    (other / "bin/lakehand").symlink_to(shutil.which("false"))
    install_wheel("--user", python=python, env=base | {"PIP_BREAK_SYSTEM_PACKAGES": "1"})
    assert run(tmp_path / "user/bin/lakehand", "--version") == run(python, "-m", "lakehand", "--version", **base)


def test_the_command_becomes_the_program_and_gets_its_signals(target, lakehand):
    lakehand("demo", ".")
    command = [target / "bin/lakehand", "sync", "local:sales.*", "--into", "local:mirror", "--watch", "1h", "--json"]
    with subprocess.Popen(command, cwd=lakehand.folder, env=lakehand.env, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["status"] == "ok"
            assert Path(f"/proc/{process.pid}/exe").readlink() == target / "lakehand/native/bin/lakehand"
            process.send_signal(signal.SIGTERM)
            assert json.loads(process.communicate(timeout=60)[0])["status"] == "interrupted"
        finally:
            process.kill()
    assert process.returncode == 143


def test_the_wheel_captures_postgresql_over_tls_with_the_systems_certificates(target, lakehand, run, postgres18):
    with Shop(postgres18) as shop:
        shop.run("create table orders (id int primary key, v text); insert into orders values (1, 'loaded')")
        tables = Tables(lakehand, shop.source(postgres=f"{shop.uri}?sslmode=verify-full&sslrootcert=system"))
        ingest = [target / "bin/lakehand", "cdc", "ingest", "shop"]
        run(*ingest, SSL_CERT_FILE=str(postgres18.ca_file))
        shop.run("insert into orders values (2, 'streamed')")
        run(*ingest, SSL_CERT_FILE=str(postgres18.ca_file))
        shop.assert_equal(tables)


def test_the_wheel_captures_kafka_over_tls_with_the_systems_certificates(target, lakehand, run, kafka, topics):
    topics.send("orders", [({"id": 1}, {"id": 1, "v": "a"})])
    properties = dict(kafka.secure_properties)
    certificate = properties.pop("ssl.ca.location")
    tables = Tables(lakehand, topics.source(kafka=kafka.secure_bootstrap, properties=properties))
    run(target / "bin/lakehand", "cdc", "ingest", "shop", SSL_CERT_FILE=certificate)
    assert tables.rows("orders") == [{"id": 1, "v": "a"}]


def test_a_command_copied_away_says_what_to_do(target, tmp_path):
    done = subprocess.run([shutil.copy(target / "bin/lakehand", tmp_path)], capture_output=True, text=True, check=False)
    assert (done.returncode, "python3 -m lakehand" in done.stderr) == (127, True)


def test_the_wheel_needs_no_newer_glibc_than_its_tag_says():
    assert built("*.whl").name.endswith("-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl")
    with zipfile.ZipFile(built("*.whl")) as wheel:
        binaries = (content for content in map(wheel.read, wheel.namelist()) if content.startswith(b"\x7fELF"))
        minors = {int(minor) for content in binaries for minor in re.findall(rb"\0GLIBC_2\.(\d+)", content)}
    assert max(minors) <= 17


def run_glue_job(lakehand, run, python, glues_words, **env):
    feed = Feed(lakehand)
    feed.write([up(1, at(11), "a")])
    words = [*glues_words.split(), "--config", "lakehand.yaml", "--memory", "512MB"]
    printed = run(python, CHECKOUT / "examples/glue_job.py", *words, **env)
    [pipeline] = json.loads(printed.splitlines()[-1])["pipelines"]
    assert (feed.values(), len(pipeline["snapshots"])) == ({1: "a"}, 1)


def test_the_glue_job_runs_as_a_python_shell_job(lakehand, run, tmp_path_factory):
    """Such a job has Python 3.9, and installs --extra-py-files into a folder on its path."""
    python, folder = installed("pythons/3.9/bin/python"), tmp_path_factory.mktemp("installation")
    install_wheel("--target", folder, python=python)
    assert (folder / "lakehand/py.typed").exists()
    words = "--extra-py-files s3://a/b.whl --scriptLocation s3://a/c.py --job-language python"
    run_glue_job(lakehand, run, python, words, PYTHONPATH=str(folder))
    run(python, "-c", "import lakehand.spark", PYTHONPATH=str(folder))


def test_the_glue_job_runs_as_a_spark_job(target, lakehand, run):
    words = "--JOB_ID j_1 --conf spark.a=b --TempDir unused"
    run_glue_job(lakehand, run, sys.executable, words, PYTHONPATH=str(target))


def test_a_wheel_on_the_path_as_a_zip_file_says_to_install_it(lakehand):
    command = [sys.executable, "-c", "import lakehand; lakehand.version()"]
    env = lakehand.env | {"PYTHONPATH": str(built("*.whl"))}
    done = subprocess.run(command, cwd=lakehand.folder, env=env, capture_output=True, text=True, check=False)
    assert "Install the wheel with pip" in done.stderr


def test_the_requirements_for_mwaa_install_the_wheel_from_the_plugins(run, tmp_path):
    """MWAA unpacks plugins.zip, and installs the requirements into its user's home, under Airflow's constraints."""
    [line] = re.findall(r"/usr/local/airflow/plugins/\S+", (CHECKOUT / "docs/airflow.md").read_text())
    (plugins := tmp_path / "plugins").mkdir()
    shutil.copy(built("*.whl"), plugins)
    (tmp_path / "requirements.txt").write_text(line.replace("/usr/local/airflow", str(tmp_path)))
    (tmp_path / "constraints.txt").write_text("apache-airflow-providers-amazon==9.8.0")
    python, base = Path(sys.base_prefix, "bin/python3"), {"PYTHONUSERBASE": str(tmp_path / "local")}
    options = ["--no-index", "--user", "-r", tmp_path / "requirements.txt", "-c", tmp_path / "constraints.txt"]
    pip("install", *options, python=python, env=base | {"PIP_BREAK_SYSTEM_PACKAGES": "1"})
    assert run(python, "-c", "import lakehand; print(lakehand.version()['version'])", **base).strip() in line
