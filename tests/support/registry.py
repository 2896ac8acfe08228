"""A loopback registry with two small packages each for Go, Cargo and npm: `old` and `new`."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Registry:
    def __init__(self, url):
        self.url = url
        self.requests = []
        self.files = {"/cargo/config.json": json.dumps({"dl": f"{url}/cargo/crates"}).encode()}
        for name in ("old", "new"):
            self.files |= _go(name) | _cargo(name) | _npm(name, url)

    def withdraw(self, name):
        """Stop serving a package's archives, so that only a copy on the machine will do."""
        archives = (".zip", "/download", ".tgz")
        self.files = {path: data for path, data in self.files.items() if not (name in path and path.endswith(archives))}


@contextmanager
def serving_packages():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            registry.requests.append(self.path)
            body = registry.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        registry = Registry(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield registry
        finally:
            server.shutdown()


def _go(name):
    module = f"example.test/{name}"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(f"{module}@v1.0.0/go.mod", f"module {module}\n")
        files.writestr(f"{module}@v1.0.0/a.go", f"package {name}\n\nfunc One() int {{ return 1 }}\n")
    return {
        f"/go/{module}/@v/v1.0.0.info": b'{"Version": "v1.0.0"}',
        f"/go/{module}/@v/v1.0.0.mod": f"module {module}\n".encode(),
        f"/go/{module}/@v/v1.0.0.zip": archive.getvalue(),
    }


def _cargo(name):
    manifest = f'[package]\nname = "{name}"\nversion = "1.0.0"\n'
    crate = _tarball(f"{name}-1.0.0", {"Cargo.toml": manifest, "src/lib.rs": "pub const ONE: i32 = 1;"})
    entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    return {f"/cargo/3/{name[0]}/{name}": json.dumps(entry).encode(), f"/cargo/crates/{name}/1.0.0/download": crate}


def _npm(name, url):
    manifest = {"name": name, "version": "1.0.0"}
    archive = _tarball("package", {"package.json": json.dumps(manifest), "index.js": "module.exports = 1"})
    path = f"/npm/{name}/-/{name}-1.0.0.tgz"
    version = manifest | {"dist": {"tarball": url + path, "shasum": hashlib.sha1(archive).hexdigest()}}
    listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    return {f"/npm/{name}": json.dumps(listing).encode(), path: archive}


def _tarball(folder, files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()
