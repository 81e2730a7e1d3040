"""The page as one HTML document. With a view inside, it is a report; without, it asks its server."""

import base64
import hashlib
from importlib.resources import files
from string import Template

_SCRIPTS = ("elements.js", "view.js", "charts.js", "list.js", "panels.js", "main.js")


def document(view: bytes = b"null") -> bytes:
    style, script = _read("page.css"), "\n".join(map(_read, _SCRIPTS))
    # Only this very style and script may run, and no script may turn a string into markup.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    inert_view = view.decode().replace("<", "\\u003c")
    return Template(_read("page.html")).substitute(policy=policy, style=style, script=script, view=inert_view).encode()


def _read(name: str) -> str:
    return (files("streamtm.web") / "static" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
