"""A secret in any setting reaches no output, file or alert, even if a server repeats it.

To add a setting, put `secret("its name")` in one of SETUPS, and its key in src/config/secret_settings.h.
"""

import base64
import json
import re
import struct
from pathlib import Path
from urllib.parse import parse_qsl, quote
from xml.sax.saxutils import escape

import pyarrow.parquet as pq
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.catalogs import Lake
from support.iceberg_files import read_avro
from support.loopback import HOST, http_server, postgres_that_refuses, receive, tcp_server
from support.s3_front import Reply
from support.thrift_proxy import SASL_BAD, write_certificate

MARK = "Zq7hush"
ROLE = "arn:aws:iam::123456789012:role/r"
ON_S3 = "s3://lake/orders/metadata/v1.metadata.json"


def secret(name):
    """Every encoding changes it, and it is marked at both ends, so that half of it is found too."""
    return f"{MARK}+{name}/={MARK}"


def in_url(name):
    return quote(secret(name), safe="")


def keys(group):
    return {
        f"{group}.access-key-id": "dummy-access-key",
        f"{group}.secret-access-key": secret(f"{group}-key"),
        f"{group}.session-token": secret(f"{group}-session" + "-long" * 200),
    }


def role(group):
    return {f"{group}.role-arn": ROLE, f"{group}.external-id": secret(f"{group}-external-id")}


SQL = {"uri": "sqlite:///lake/catalog.db"}
GLUE = {"type": "glue"}
REST = {"type": "rest", "uri": "http://SERVER"}
SNOWFLAKE = {"type": "snowflake", "uri": "http://SERVER", "account": "acme", "user": "ann", "database": "d"}
OAUTH2 = {"client_id": "ann", "client_secret": secret("oauth2"), "token_url": "http://SERVER/v1/oauth/tokens"}
PASSPHRASE = secret("passphrase")
# The settings of the catalog `it`. Names in capitals are environment variables, and `storage` is that section.
SETUPS = {
    "aws variables": SQL | {"AWS_SECRET_ACCESS_KEY": secret("key"), "AWS_SESSION_TOKEN": secret("session")},
    "aws profile": SQL | {"s3.profile-name": "own", "AWS_SHARED_CREDENTIALS_FILE": "given/credentials"},
    "s3 keys": SQL | keys("s3"),
    "s3 role": SQL | role("s3"),
    "storage role": SQL | {"storage": {"s3://lake/": {"role-arn": ROLE, "external-id": secret("external-id")}}},
    "s3 proxy": SQL | {"s3.proxy-uri": f"http://ann:{in_url('proxy')}@SERVER", "no_proxy": ""},
    "proxy variable": REST | {"http_proxy": f"http://ann:{in_url('proxy')}@SERVER", "no_proxy": ""},
    "glue keys": GLUE | keys("glue"),
    "glue role": GLUE | role("glue"),
    "glue endpoint": GLUE | {"glue.endpoint": f"http://ann:{in_url('endpoint')}@SERVER"},
    "client keys and role": GLUE | keys("client") | role("client"),
    "rest token": REST | {"token": secret('token-"quoted"')},
    "rest token variable": REST | {"PYICEBERG_CATALOG__IT__TOKEN": secret("token")},
    "rest credential": REST | {"credential": "ann:" + secret("credential")},
    "rest auth": REST | {"auth": {"type": "oauth2", "oauth2": OAUTH2}},
    "rest headers": REST | {"header.Authorization": "Token " + secret("header"), "header.X-Key": secret("x-key")},
    "rest uri": REST | {"uri": f"http://ann:{in_url('uri')}@SERVER"},
    "rest sigv4": REST | keys("rest") | {"rest.sigv4-enabled": "true", "token": secret("token")},
    "snowflake token": SNOWFLAKE | {"token": secret("token")},
    "snowflake token file": SNOWFLAKE | {"token-file": "given/token"},
    "snowflake credential": SNOWFLAKE
    | {"credential": "ann:" + secret("oauth2"), "oauth2-server-uri": OAUTH2["token_url"]},
    "snowflake key": SNOWFLAKE | {"private-key-file": "given/key.p8", "private-key-passphrase": PASSPHRASE},
}
COMMANDS = [
    ("show", "it:a.orders"),
    ("inventory", "it:a.orders", "--into", "local:ops", "--html", "page.html"),
    ("sync", "it:a.orders", "local:mirrors.orders"),
    ("migrate", "it:a.orders", "local:moved.orders", "--keep-source"),
    ("copy", "it:a.orders", "./copy"),
]


def spellings(text):
    """Plain, and the part of its Base64 that it alone decides at each of the three offsets."""
    yield text.encode()
    for offset in range(3):
        yield base64.b64encode(b"\0" * offset + text.encode())[(offset * 8 + 5) // 6 : (offset + len(text)) * 8 // 6]


def leaks(content, marks=(MARK,)):
    found = (
        re.search(b".{0,80}" + re.escape(each) + b".{0,40}", content)
        for mark in marks
        for each in spellings(mark)
        if each in content
    )
    return [match.group() for match in found]


class Service:
    """S3, STS, Glue, a REST catalog and Snowflake in one, with the table a.orders. From request `fail_from` on, it
    refuses each, and quotes it whole."""

    def __init__(self, metadata):
        self.metadata, self.fail_from, self.count, self.tokens = metadata, None, 0, set()
        self.alerts = []

    def __call__(self, request):
        self.count += 1
        if "/services/" in request.path:
            self.alerts.append(request.body)
        if token := re.fullmatch(r"Bearer (ey.*)", request.headers.get("authorization", "")):
            self.tokens.add(token[1][-40:])
        if self.fail_from is not None and self.count > self.fail_from:
            return self.echo(request)
        return self.answer(request)

    def echo(self, request):
        # The values that may be secret come first, and again, since errors are cut short.
        said = [value for name, value in request.headers.items() if re.search("authorization|token$|x-key", name)]
        said = [value for value in said if not value.startswith("AWS4")]
        said += [base64.b64decode(value[6:]).decode() for value in said if value.startswith("Basic ")]
        said += [value for _, value in parse_qsl(request.body.decode())]
        words = f"you sent {' '.join(said)} {request.body.decode()} {request.path} {json.dumps(request.headers)}"
        if "/lake" in request.path or b"AssumeRole" in request.body:
            error = f"<Error><Code>AccessDenied</Code><Message>{escape(words)}</Message></Error>"
            return Reply(
                403, (error if "/lake" in request.path else f"<ErrorResponse>{error}</ErrorResponse>").encode()
            )
        return Reply(400, json.dumps({"message": words, "error_description": words}).encode())

    def answer(self, request):
        if b"AssumeRole" in request.body:
            issued = {"AccessKeyId": "dummy-assumed", "SecretAccessKey": secret("assumed-key")}
            issued |= {"SessionToken": secret("assumed-session"), "Expiration": "2999-01-01T00:00:00Z"}
            fields = "".join(f"<{name}>{value}</{name}>" for name, value in issued.items())
            return Reply(
                200, f"<R><AssumeRoleResult><Credentials>{fields}</Credentials></AssumeRoleResult></R>".encode()
            )
        if "/lake" in request.path:
            return Reply(200, self.metadata, {"etag": '"1"'})
        return Reply(200, json.dumps(self.document(request)).encode())

    def document(self, request):
        if "x-amz-target" in request.headers:
            parameters = {"table_type": "ICEBERG", "metadata_location": ON_S3}
            return {"Table": {"Name": "orders", "DatabaseName": "a", "VersionId": "1", "Parameters": parameters}}
        if "/oauth/" in request.path:
            return {"access_token": secret("issued-token")}
        if "/tables/" in request.path:
            return {"metadata-location": ON_S3, "config": keys("s3") | {"token": secret("table-token")}}
        if "/statements" in request.path:
            row = {"name": "ORDERS", "catalog_name": "SNOWFLAKE", "external_volume_name": "LAKE"}
            row |= {"is_iceberg": "false", "refresh_mode": ""}
            row["information"] = json.dumps({"status": "success", "metadataLocation": ON_S3})
            shape = {"numRows": 1, "rowType": [{"name": name} for name in row]}
            return {"resultSetMetaData": shape, "data": [list(row.values())]}
        return {}


@pytest.fixture(scope="module")
def private_key():
    encryption = serialization.BestAvailableEncryption(PASSPHRASE.encode())
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption).decode()


class Trial:
    """Runs commands with secrets in place, and searches all that they leave, but for `given` and lakehand.yaml."""

    def __init__(self, lakehand, server, service, private_key):
        self.lakehand, self.server, self.service, self.private_key = lakehand, server, service, private_key
        given = lakehand.folder / "given"
        given.mkdir()
        (given / "token").write_text(secret("token-file"))
        (given / "key.p8").write_text(private_key)
        profile = (
            f"aws_access_key_id=dummy\naws_secret_access_key={secret('key')}\naws_session_token={secret('session')}"
        )
        (given / "credentials").write_text(f"[own]\n{profile}\n")
        # Whatever a malformed address is taken for, its request comes here.
        lakehand.env |= dict.fromkeys(("AWS_ENDPOINT_URL", "http_proxy", "https_proxy"), server.endpoint)
        lakehand.env |= {"no_proxy": HOST, "AWS_REGION": "us-east-1"}

    def configure(self, setup):
        settings = json.loads(json.dumps(setup).replace("SERVER", self.server.endpoint.removeprefix("http://")))
        for name in [name for name in settings if name.isupper() or name.endswith("_proxy")]:
            self.lakehand.env[name] = settings.pop(name)
        sections = {"storage": settings.pop("storage", {}), "catalog": {"it": settings}}
        sections["alerts"] = {"slack-webhook": f"{self.server.endpoint}/services/{in_url('webhook')}"}
        self.lakehand.configure(json.dumps(sections))

    @property
    def marks(self):
        return [MARK, *self.private_key.splitlines()[1:3], *self.service.tokens]

    def run(self, *words, code=None):
        """Gives all that it printed."""
        self.service.count = 0
        run = self.lakehand("--verbose", *words, code=code)
        assert not leaks(run.raw + run.stderr.encode(), self.marks)
        return run.stdout + run.stderr

    def search_files(self):
        folder = self.lakehand.folder
        for path in [*folder.rglob("*"), *Path(self.lakehand.env["HOME"]).rglob("*")]:
            if path.is_file() and path.parent.name != "given" and path.name != "lakehand.yaml":
                assert not leaks(decoded(path), self.marks), path


def decoded(path):
    if path.suffix == ".parquet":
        return repr(pq.read_table(path).to_pylist()).encode()
    return repr(read_avro(path)).encode() if path.suffix == ".avro" else path.read_bytes()


@pytest.fixture
def trial(lakehand, tmp_path, private_key):
    lake = Lake(tmp_path, "lake")
    lake.create("a.orders", appends=0)
    service = Service(lake.metadata_file("a.orders").read_bytes())
    lake.name = "it"
    lake.point("a.orders", ON_S3)
    with http_server(service) as server:
        trial = Trial(lakehand, server, service, private_key)
        yield trial
        trial.search_files()
        assert not leaks(b"".join(service.alerts), trial.marks)


def test_the_search_finds_each_spelling():
    planted = secret("planted")
    encoded = (base64.b64encode(f"{user}:{planted}".encode()) for user in ("a", "an", "ann"))
    assert all(map(leaks, (planted.encode(), planted[:9].encode(), in_url("planted").encode(), *encoded)))


@pytest.mark.parametrize("name", SETUPS)
def test_whether_a_service_answers_or_quotes_the_request(trial, name):
    trial.configure(SETUPS[name])
    trial.run(*COMMANDS[0], code=0)
    requests = trial.service.count
    for fail_from in range(requests):
        trial.service.fail_from = fail_from
        assert "you sent" in trial.run(*COMMANDS[0], code=1)
        trial.run("--json", *COMMANDS[1])  # which stores the error, shows it in a page, and sends it as an alert
        trial.run("doctor")
        trial.search_files()
    trial.service.fail_from = None
    for words in COMMANDS[1:]:
        trial.run("--json", *words, code=0)
    trial.run("--json", "doctor")
    trial.run("doctor", "--policy", code=0)
    assert list(trial.lakehand.folder.glob("migration-*.json"))
    assert (trial.lakehand.folder / "page.html").exists()
    assert trial.service.alerts


@pytest.mark.parametrize(
    "setup",
    [
        {"uri": f"postgresql://ann:{in_url('postgres')}@DATABASE/db"},
        {"uri": f"postgresql+psycopg2://ann:{secret('postgres')}@DATABASE/db"},
        {"uri": f"postgresql://DATABASE/db?user=ann&password={in_url('postgres')}"},
        {"uri": "postgresql://ann@DATABASE/db", "PGPASSWORD": secret("postgres")},
    ],
    ids=["encoded", "bare", "option", "variable"],
)
def test_a_postgresql_that_quotes_the_password(trial, setup):
    passwords = []
    with tcp_server(postgres_that_refuses(passwords)) as address:
        trial.configure(setup | {"uri": setup["uri"].replace("DATABASE", address)})
        assert "authentication failed with ***" in trial.run("--json", *COMMANDS[1], code=1)
    assert set(passwords) == {secret("postgres")}


def test_a_password_that_starts_a_word_is_not_given_away_by_its_mask(trial):
    with tcp_server(postgres_that_refuses([])) as address:
        trial.configure({"uri": f"postgresql://ann:postgres@{address}/db"})
        shown = trial.run(*COMMANDS[0], code=1)
    assert (f"postgresql://{address}" in shown, "failed with ***" in shown) == (True, True)


def captured(trial, **source):
    pipeline = {"source": {"location": "./raw"} | source, "bronze": {"location": "./bronze/{table}"}}
    alerts = {"slack-webhook": f"{trial.server.endpoint}/services/hook"}
    trial.lakehand.configure(json.dumps({"pipelines": {"shop": pipeline}, "alerts": alerts}))


def test_a_captured_postgresql_that_quotes_the_password(trial):
    with tcp_server(postgres_that_refuses([])) as address:
        uri = f"postgresql://ann:{in_url('postgres')}@{address}/db?sslpassword={in_url('key')}"
        captured(trial, postgres=uri)
        for words in (("cdc", "init", uri, "--into", "local:a"), ("cdc", "run", "shop"), ("doctor",)):
            assert "authentication failed with ***" in trial.run("--json", *words)
    assert trial.service.alerts


def test_a_brokers_settings_that_are_refused(trial):
    address = trial.server.endpoint.removeprefix("http://")
    registry = f"http://ann:{in_url('registry')}@{address}"
    properties = {"sasl.password": secret("sasl"), "security.protocol": secret("sasl")}
    captured(trial, kafka=address, topics=["*"], properties=properties, **{"schema-registry": registry})
    assert "security.protocol" in trial.run("--json", "cdc", "run", "shop", code=2)
    init = ("--json", "cdc", "init", "--into", "local:a", "--schema-registry", registry)
    options = [f"--property={name}={value}" for name, value in properties.items()]
    assert "security.protocol" in trial.run(*init, f"kafka://{address}", *options, code=2)
    assert "NAME=VALUE" in trial.run(*init, f"kafka://{address}", "--property", MARK, code=2)
    assert "sasl.username" in trial.run(*init, f"kafka://ann:{secret('login')}@{address}", code=2)


def test_a_metastore_that_quotes_the_password(trial):
    def refuse(client):
        for _ in ("mechanism", "login"):
            said = receive(client, struct.unpack(">BI", receive(client, 5))[1])
        client.sendall(struct.pack(">BI", SASL_BAD, len(said)) + said)

    with tcp_server(refuse) as address:
        trial.configure({"uri": f"thrift://{address}", "hive.username": "ann", "hive.password": secret("hive")})
        assert "***" in trial.run("--json", *COMMANDS[1], code=1)


MALFORMED = {
    "postgresql option": {"uri": f"postgresql://ann:{secret('a')}@SERVER/db?colour=red"},
    "postgresql with a bare @": {"uri": f"postgresql://ann:a@{secret('a')}@SERVER/db"},
    "another database": {"type": "sql", "uri": f"mysql://ann:{secret('a')}@SERVER/db"},
    "no type": {"uri": f"jdbc:postgresql://SERVER/db?password={secret('a')}"},
    "hive uri": {"uri": f"thrift://ann:{secret('a')}@SERVER"},
    "hive without a user": {"uri": "thrift://SERVER", "hive.password": secret("a")},
    "rest uri": REST | {"uri": f"http://ann:{secret('a')}@SERVER"},
    "token with a line break": REST | {"token": secret("a\nb")},
    "header with a line break": REST | {"header.x-key": secret("a\r\nb")},
    "token in a list": REST | {"token": [secret("a")]},
    "token uri": REST | {"credential": secret("a"), "oauth2-server-uri": f"ann:{secret('b')}@SERVER"},
    "glue endpoint": GLUE | {"glue.endpoint": f"ftp://ann:{secret('a')}@SERVER"},
    "s3 endpoint": SQL | {"s3.endpoint": f"http://ann:{secret('a')}@SERVER", "no_proxy": ""},
    "s3 endpoint with a password": SQL | {"s3.endpoint": f"http://ann:{in_url('a')}@SERVER", "no_proxy": ""},
    "endpoint variable": SQL | {"AWS_ENDPOINT_URL_S3": f"http://ann:{secret('a')}@SERVER and more", "no_proxy": ""},
    "half a key pair": SQL | {"client.secret-access-key": secret("a")},
    "snowflake credential": SNOWFLAKE | {"credential": secret("a")},
    "snowflake token for its file": SNOWFLAKE | {"token-file": secret("a")},
    "snowflake passphrase": SNOWFLAKE | {"private-key-file": "given/key.p8", "private-key-passphrase": secret("a")},
    "snowflake token for its key": SNOWFLAKE | {"private-key-file": "given/token"},
}


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_setting(trial, name):
    trial.configure(MALFORMED[name])
    assert '"status":"failed"' in trial.run("--json", *COMMANDS[1])


@pytest.mark.parametrize("scheme", ["s3n", "abfs"])
def test_keys_in_a_warehouse(trial, scheme):
    trial.configure(SQL | {"warehouse": f"{scheme}://dummy-access-key:{secret('a')}@lake/"})
    for words in (("copy", "it:a.orders", "it:b.orders"), ("inventory", "it:a.*", "--into", "it:ops")):
        assert '"status":"failed"' in trial.run("--json", *words)


@pytest.mark.parametrize("setting", ["private-key-file", "ssl.client.key"])
def test_a_key_in_place_of_its_file(trial, private_key, tmp_path, setting):
    certificate = write_certificate(tmp_path / "given/client.pem", x509.DNSName("client.invalid"))
    catalog = SNOWFLAKE if setting == "private-key-file" else REST | {"ssl.client.cert": str(certificate)}
    trial.configure(catalog | {"uri": "https://SERVER", setting: private_key, "SSL_CERT_FILE": str(certificate)})
    assert '"status":"failed"' in trial.run("--json", *COMMANDS[0])


@pytest.mark.parametrize(
    "yaml",
    [
        f"catalog: {{it: {{token: *{MARK}{MARK} }}}}",
        f'catalog: {{it: {{token: "{secret("a")}}}}}',
        f"catalog: {{it: {{token: '${{{secret('a')}'}}}}",
        f"storage: {{'s3://lake/': {{external-id:{secret('a')}}}}}",
        f"alerts:\n  slack-webhook: http://{HOST}/{secret('a')}: more",
    ],
    ids=["alias", "open quote", "open variable", "no space", "colon"],
)
def test_malformed_yaml(trial, yaml):
    trial.lakehand.configure(yaml)
    assert "lakehand.yaml, line" in trial.run("--json", *COMMANDS[0], code=2)
