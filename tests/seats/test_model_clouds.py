"""The `model` seat's logins to Bedrock, Vertex and Azure: the clouds' own libraries, with made-up credentials."""

import json
import socket
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from support.model_server import ModelServer
from support.model_studio import FolderStudio, brief, load_seat

EDIT = "Summary: Use two.\n<<<<<<< SEARCH a.py\nA = 1\n=======\nA = 2\n>>>>>>> REPLACE\n"
KEY = "made-up-0123456789"
APIS = ["openai", "anthropic"]


@pytest.fixture(autouse=True)
def nothing_but_loopback(monkeypatch, tmp_path):
    """No login of this machine can be found, and no library asks a metadata server or any other host."""
    variables = {
        "HOME": str(tmp_path),
        "PATH": str(tmp_path / "bin"),
        "MY_KEY": KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "us-east-1",
        "NO_GCE_CHECK": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "google.json"),
        "GOOGLE_CLOUD_PROJECT": "my-project",
        "AZURE_TOKEN_CREDENTIALS": "AzureCliCredential",
    }
    monkeypatch.setattr("os.environ", variables)
    resolve = socket.getaddrinfo
    others = []

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            others.append(host)
            raise socket.gaierror(host)
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield
    assert others == []


def call(tmp_path, cloud, api, path="", **settings):
    with ModelServer(EDIT) as server:
        table = {"kind": "model", "api": api, "model": "scripted", "base_url": server.url(api) + path} | settings
        author = load_seat(SeatConfig.model_validate(table | ({"cloud": cloud} if cloud else {})), tmp_path)
        author.launch()
        return author.author(brief(), FolderStudio.holding(tmp_path, {"a.py": "A = 1\n"})), server.requests


@pytest.mark.parametrize("api", APIS)
def test_bedrock_requests_are_signed_with_the_profile(tmp_path, monkeypatch, api):
    credentials = tmp_path / "credentials"
    credentials.write_text("[work]\naws_access_key_id = MADEUP\naws_secret_access_key = made-up\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(credentials))
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")  # Anthropic's SDK keeps a region's login for the whole process
    done, (request,) = call(tmp_path, "bedrock", api)
    assert (done.error, done.summary) == ("", "Use two.")
    assert request.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=MADEUP/")


class GoogleTokens(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"access_token": "from-google", "expires_in": 3600}')

    def log_message(self, *_):
        """Keep the tests' output clean."""


@pytest.mark.parametrize("api", APIS)
def test_vertex_requests_carry_a_token_for_the_default_credentials(tmp_path, api):
    key = rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    with HTTPServer(("127.0.0.1", 0), GoogleTokens) as tokens:
        Thread(target=tokens.handle_request, daemon=True).start()
        account = {
            "type": "service_account",
            "client_email": "made-up@example.com",
            "private_key": key.decode(),
            "token_uri": f"http://127.0.0.1:{tokens.server_port}",
        }
        (tmp_path / "google.json").write_text(json.dumps(account))
        done, (request,) = call(tmp_path, "vertex", api)
    assert (done.error, request.headers["authorization"]) == ("", "Bearer from-google")
    assert api == "openai" or request.path.startswith("/projects/my-project/locations/global/")


@pytest.mark.parametrize("api", APIS)
def test_azure_requests_carry_an_entra_token(tmp_path, api):
    az = tmp_path / "bin/az"
    az.parent.mkdir()
    az.write_text("""#!/bin/sh\necho '{"accessToken": "from-entra", "expires_on": 9999999999}'\n""")
    az.chmod(0o755)
    done, (request,) = call(tmp_path, "azure", api)
    assert (done.error, request.headers["authorization"]) == ("", "Bearer from-entra")


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("cloud", "fix"), [("bedrock", "aws sso login"), ("vertex", "gcloud"), ("azure", "az login")])
def test_a_missing_login_is_explained_and_a_named_key_takes_its_place(tmp_path, api, cloud, fix):
    done, requests = call(tmp_path, cloud, api)
    assert (done.status, done.usage.tokens, requests) == ("denied", 0, [])
    assert fix in done.error
    done, (request,) = call(tmp_path, cloud, api, env=["MY_KEY"])
    assert done.error == ""
    assert request.headers["api-key" if cloud == "azure" else "authorization"].endswith(KEY)


def test_an_azure_address_may_have_an_api_version(tmp_path):
    done, (request,) = call(tmp_path, None, "openai", "/deployments/mine?api-version=2024-10-21", env=["MY_KEY"])
    assert (done.error, request.headers["api-key"]) == ("", KEY)
    assert request.path == "/v1/deployments/mine/chat/completions?api-version=2024-10-21"


def test_what_a_cloud_still_needs_is_named_at_launch(tmp_path, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT")
    with pytest.raises(SetupError, match="GOOGLE_CLOUD_PROJECT is not set"):
        call(tmp_path, "vertex", "anthropic")
    monkeypatch.setitem(sys.modules, "azure.identity", None)
    with pytest.raises(SetupError, match="the extra `azure`"):
        call(tmp_path, "azure", "openai")
