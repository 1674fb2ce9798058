"""A stand-in for a schema registry with Confluent's API, in this process. It only gives out schemas by their ids."""

import base64
import io
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote

import fastavro

from .process import HOST

Json = dict[str, Any]


class SchemaRegistry:
    """`url` has any user and password. `requests` has the path of each request.

    While `refusal` is an HTTP status, every request gets it.
    """

    def __init__(self, port: int, user: str | None, password: str | None) -> None:
        login = f"{quote(user, safe='')}:{quote(password or '', safe='')}@" if user else ""
        self.url = f"http://{login}{HOST}:{port}"
        self.requests: list[str] = []
        self.refusal: int | None = None
        self._authorization = f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}" if user else None
        self._entries: list[Json] = []

    def register(self, schema: object, **more: object) -> int:
        """Gives an Avro schema's id. `more` are further members of its entry, such as schemaType."""
        entry = {"schema": json.dumps(schema)} | more
        if entry not in self._entries:
            self._entries.append(entry)
        return self._entries.index(entry) + 1

    def encode(self, schema_id: int, record: object) -> bytes:
        """A message's key or value, as Confluent's serializer writes it."""
        datum = io.BytesIO()
        fastavro.schemaless_writer(datum, json.loads(self._entries[schema_id - 1]["schema"]), record)
        return b"\0" + schema_id.to_bytes(4, "big") + datum.getvalue()

    def answer(self, path: str, authorization: str | None) -> tuple[int, Json]:
        self.requests.append(path)
        if self.refusal:
            return self.refusal, {"error_code": self.refusal, "message": "Refused"}
        if authorization != self._authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        asked = re.fullmatch(r"/schemas/ids/(-?\d+)", path)
        if not asked:
            return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        if not 1 <= int(asked[1]) <= len(self._entries):
            return 404, {"error_code": 40403, "message": f"Schema {asked[1]} not found"}
        return 200, self._entries[int(asked[1]) - 1]


@contextmanager
def schema_registry(user: str | None = None, password: str | None = None) -> Iterator[SchemaRegistry]:
    """A registry without schemas. With a user, it demands HTTP's basic authentication."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):  # Tests kill the program in the middle of a request.
                super().handle()

        def do_GET(self) -> None:
            status, content = registry.answer(self.path, self.headers.get("Authorization"))
            body = json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        registry = SchemaRegistry(server.server_address[1], user, password)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield registry
        finally:
            server.shutdown()
