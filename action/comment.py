"""Keep one comment on the pull request up to date. If that fails, the job's summary remains."""

import hashlib
import json
import os
import sys
from itertools import count
from pathlib import Path
from urllib.request import Request, urlopen

PAGE, LONGEST = 100, 65_000


def call(method, path, body=None):
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues/{path}"
    request = Request(url, body and json.dumps({"body": body}).encode(), method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['INPUT_TOKEN']}")
    request.add_header("Content-Type", "application/json")
    with urlopen(request, timeout=30) as answer:
        return json.load(answer)


def earlier(comments, mark):
    for page in count(1):
        listed = call("GET", f"{comments}?per_page={PAGE}&page={page}")
        found = [one["id"] for one in listed if (one.get("body") or "").startswith(mark)]
        if found or len(listed) < PAGE:
            return next(iter(found), None)


def main(summary):
    key = hashlib.sha256(os.environ["COMMENT_KEY"].encode()).hexdigest()[:12]
    mark, comments = f"<!-- benchproof {key} -->", f"{int(os.environ['PULL_REQUEST'])}/comments"
    # An earlier pass must not stay on show.
    text = summary.read_text("utf-8") if summary.exists() else "benchproof reached no verdict."
    body = f"{mark}\n{text[:LONGEST]}"
    try:
        if number := earlier(comments, mark):
            call("PATCH", f"comments/{number}", body)
        else:
            call("POST", comments, body)
    except Exception as error:  # whatever a server or a proxy answers
        print(
            f"::notice::no comment was written ({error}), so see the job's summary. It needs "
            "`pull-requests: write`, which a fork's token lacks"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
