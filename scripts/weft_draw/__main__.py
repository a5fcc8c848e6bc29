"""Entry point. weft-bench runs this folder as a script: python3 weft_draw DIR."""

import sys
from importlib.util import find_spec
from pathlib import Path

MODULES_MISSING = 3


def start() -> int:
    missing = [name for name in ("matplotlib", "jinja2") if find_spec(name) is None]
    if missing:
        packages = " ".join(f"python3-{name}" for name in missing)
        print(f"cannot draw: {sys.executable} lacks {' and '.join(missing)} "
              f"(on Debian: apt install {packages})", file=sys.stderr)
        return MODULES_MISSING

    # Python has put the package itself on the path, where its parent belongs.
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    from weft_draw.folder import main
    return main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(start())
