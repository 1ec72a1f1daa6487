"""What both pages are built with. Each is one file, whose content security policy lets it load nothing."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def environment() -> Environment:
    loader = PackageLoader("labelparse.report.html")
    made = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    made.policies["json.dumps_kwargs"] = {}  # A sheet's columns keep their order.
    return made


def asset(name: str) -> str:
    """A script or a style sheet, to put inside a page."""
    return files("labelparse.report.html").joinpath("templates", name).read_text("utf-8")


def csp_hash(text: str) -> str:
    """The SHA-256 hash in Base64, by which a content security policy allows one script or style sheet."""
    return b64encode(sha256(text.encode()).digest()).decode()
