"""Entry point. weft-bench runs this folder as a script: python3 weft_draw DIR."""

import sys
from pathlib import Path

MODULES_MISSING = 3


def start() -> int:
    # Python has put the package itself on the path, where its parent belongs.
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    try:
        from weft_draw.folder import main
    except ImportError as error:
        print(f"cannot draw with {sys.executable}: {error} "
              "(on Debian: apt install python3-matplotlib python3-jinja2)", file=sys.stderr)
        return MODULES_MISSING
    return main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(start())
