"""Asks a model to route each message under prompt.txt. Usage: evaluate.py BASE_URL MODEL"""

import json
import os
import sys
import urllib.error
import urllib.request
from http.client import HTTPException
from pathlib import Path

TRY_AGAIN = 75


def ask(base_url, model, prompt, message):
    turns = [{"role": "system", "content": prompt}, {"role": "user", "content": message}]
    body = {"model": model, "messages": turns, "temperature": 0, "max_tokens": 20}
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("MODEL_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(f"{base_url}/chat/completions", json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.load(response)["choices"][0]["message"]["content"] or ""
    except (OSError, HTTPException) as error:
        print(f"{base_url} gave no answer: {error}", file=sys.stderr)
        refused = isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429
        sys.exit(1 if refused else TRY_AGAIN)


def judge(row, answer):
    return {
        "correct": int(answer.strip().rstrip(".").lower() == row["team"]),
        "feedback": f"Message: {row['message']}\nAnswer: {answer.strip()}\nRight answer: {row['team']}",
    }


def main(base_url, model):
    prompt = Path("prompt.txt").read_text(encoding="utf-8")
    rows = {row["id"]: row for row in map(json.loads, Path("messages.jsonl").read_text(encoding="utf-8").splitlines())}
    wanted = json.loads(Path(os.environ["RAMET_CASES"]).read_text())
    cases = {id: judge(rows[id], ask(base_url, model, prompt, rows[id]["message"])) for id in wanted}
    Path(os.environ["RAMET_RESULT"]).write_text(json.dumps({"cases": cases}))


if __name__ == "__main__":
    main(*sys.argv[1:])
