"""The process that answers Excel. xlwings' DLL starts it with the class ID to serve."""

from __future__ import annotations

import os
import sys
from typing import Any


def block_unused_imports() -> None:
    """xlwings loads each of these if it is installed, for converters that these functions never use."""
    unused: dict[str, Any] = dict.fromkeys(("pandas", "polars", "matplotlib", "plotly", "PIL", "jinja2"))
    sys.modules.update(unused)


def serve(class_id: str) -> None:
    # Excel's current folder may be that of a mailed workbook, and Windows looks there for DLLs.
    os.chdir(sys.prefix)
    block_unused_imports()
    from xlwings import com_server

    com_server.serve(class_id)


if __name__ == "__main__":
    serve(sys.argv[1])
