"""Small model-written texts that come with the package."""

from pathlib import Path

_FOLDER = Path(__file__).parent

DEMO_TEXTS = {
    "demo": _FOLDER / "hu.txt",
    "demo-kn": _FOLDER / "kn.txt",
    "demo-zu": _FOLDER / "zu.txt",
}
