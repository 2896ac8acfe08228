"""One run of benchmarks/quality against a scripted service. docs/quality.md has the real figures."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

TOP = Path(__file__).parent.parent
TASK = """\
def double(n):
    return sum(2 for _ in range(n))

# workload
def run(rng, size):
    return double(size * 20_000)
"""


class Overfitter(BaseHTTPRequestHandler):
    """Its answer is right only for the sizes that the check tries."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.append(self.headers["Authorization"])
        code = "```python\ndef double(n):\n    return 2 * min(n, 60_000)\n```"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": code}, "finish_reason": "stop"}]}).encode())


def test_a_gain_that_only_passes_the_check_is_shown_as_false(tmp_path):
    (task := tmp_path / "doubling.py").write_text(TASK)
    with HTTPServer(("127.0.0.1", 0), Overfitter) as server:
        server.keys = []
        Thread(target=server.serve_forever, daemon=True).start()
        options = f"--base-url http://127.0.0.1:{server.server_port} --model scripted --key-env KEY --seeds 1 --calls 2"
        options += " --tools keep-if-better"
        command = [sys.executable, "-m", "benchmarks.quality", *options.split(), "--tasks", task]
        command += ["--results", tmp_path / "results.jsonl"]
        env = {"PATH": os.defpath, "HOME": str(tmp_path), "KEY": "secret"}
        first, resumed = (subprocess.check_output(command, cwd=TOP, env=env, text=True) for _ in range(2))
        server.shutdown()
    assert "| 1.00 | 0 of 1 | 1 | 1 |" in first
    assert (resumed, server.keys) == (first, ["Bearer secret"] * 2)
