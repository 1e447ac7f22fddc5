"""Windows Python under Wine, as .ci/windows sets it up."""

import os
import shutil
import subprocess
from pathlib import Path

from support import PACKAGES, ROOT, missing, program


class Windows:
    def __init__(self):
        self.folder = Path(os.environ.get("CHINCHILLA_WINDOWS") or missing("CHINCHILLA_WINDOWS: see .ci/windows"))
        self.wine = program("wine")
        self.home = self.folder / "Café Größe" / "python"
        self.packages = self.home / "Lib" / "site-packages"
        shutil.rmtree(self.packages / "chinchilla_xl", ignore_errors=True)
        for name in PACKAGES:
            shutil.copytree(ROOT / name, self.packages / "chinchilla_xl" / name)

    def python(self, *words, home=None, cwd=None, **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
            "WINEPREFIX": str(self.folder / "prefix"),
            "WINEDEBUG": "-all",
            # NumPy needs Microsoft's own C library.
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
            "LC_ALL": "C.UTF-8",
            **variables,
        }
        words = [self.wine, (home or self.home) / "python.exe", "-X", "utf8", "-E", "-P", *words]
        # Python under Wine needs pipes, but Wine's services outlive it and hold them open: never wait for their end.
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pipesize": 2**20}
        with subprocess.Popen(words, env=environment, cwd=cwd, **pipes) as process:
            status = process.wait(600)
            for pipe in (process.stdout, process.stderr):
                os.set_blocking(pipe.fileno(), False)
            return status, *((pipe.read() or b"").decode() for pipe in (process.stdout, process.stderr))

    def command(self, *words, **settings):
        return self.python("-m", "chinchilla_xl.cli", *words, **settings)
