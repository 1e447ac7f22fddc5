"""Install, check, remove or build the Excel add-in."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from chinchilla_xl.addin.runtime import ADDIN_FILE, Runtime
from chinchilla_xl.cli.options import add_output, check_output, tell


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    actions.add_parser("install", help="Build it, and put it where Excel loads it (Windows).")
    check = actions.add_parser("check", help="Call a function as Excel would, and say how to mend what fails.")
    check.add_argument("--from-excel", action="store_true", help=SUPPRESS)
    actions.add_parser("remove", help="Take it away.")
    build = actions.add_parser("build", help="Write the add-in file, on any system.")
    add_output(build, f"The file to write. Call it {ADDIN_FILE}, so that 'embed' knows links to it.", required=True)
    build.add_argument("--python", metavar="PATH", help="The full path of pythonw.exe on the machine that will use it.")


def run(arguments: Namespace) -> None:
    from chinchilla_xl.addin import installer, xlam

    if arguments.action == "install":
        tell(f"Installed {installer.install()}. Restart Excel, and try =CHINCHILLA_OPT(5.76E+23).")
    elif arguments.action == "check":
        tell(f"{installer.check(arguments.from_excel)} is up to date, and Python answers.")
    elif arguments.action == "remove":
        removed = installer.remove()
        tell(f"Removed {removed}." if removed else "The add-in was not installed.")
    else:
        check_output(arguments.output, (".xlam",), arguments.force)
        runtime = Runtime.at(arguments.python) if arguments.python else Runtime.current()
        xlam.build(arguments.output, runtime)
        tell(f"Wrote {arguments.output}, for {runtime.python} with xlwings {runtime.xlwings}.")
        if not arguments.python and sys.platform != "win32":
            tell("That is no Windows path: for a Windows machine, build it again with --python.")
