"""The `serobook` command's arguments. The work is in `commands`, imported once they are read."""

import argparse
import signal
import sys
import textwrap
from pathlib import Path
from typing import Any

from srclib.errors import InputError, RunError

ANALYSE_OPTIONS = {
    "--outcome": "COLUMN",
    "--positive": "LABEL",
    "--features": "PATTERN",
    "--exclude": "PATTERN",
    "--cluster-on": "PATTERN",
    "--adjust": "COLUMN",
    "--id": "COLUMN",
    "--weights": "COLUMN",
    "--sheet": "NAME",
    "--validate-on": "FILE",
    "--validate-sheet": "NAME",
}


def _parameter_list(declared: Any) -> str:
    lines = ["parameters, for -p NAME VALUE or the file of -f:"]
    for row in declared.describe():
        lines.append(f"  {row['name']} = {row['default']}")
        lines += textwrap.wrap(
            f"{row['help']} [{row['allowed']}]", 100, initial_indent=" " * 6, subsequent_indent=" " * 6
        )
    return "\n".join(lines)


def _add_shared(parser: argparse.ArgumentParser, quick: bool = True) -> None:
    if quick:
        parser.add_argument(
            "--quick",
            action="store_true",
            help="cut the repeats, trees and resamples that are at their defaults",
        )
    parser.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: one a core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster's workers")


def _add_notebook(commands: Any, name: str, declared: Any, arguments: list[str], **about: str) -> Any:
    # Describing the parameters builds their schema, which only --help is worth.
    epilog = _parameter_list(declared) if name in arguments and {"-h", "--help"} & {*arguments} else None
    parser = commands.add_parser(
        name, epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter, **about
    )
    parser.add_argument(
        "-p",
        dest="pairs",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter",
    )
    parser.add_argument(
        "-f", dest="file", type=Path, metavar="PARAMS.yml", help="read parameters from a file"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write the report")
    _add_shared(parser)
    return parser


def parser(arguments: list[str]) -> argparse.ArgumentParser:
    from srclib.studies.settings import NOTEBOOKS, Cohort

    main = argparse.ArgumentParser(
        prog="serobook",
        description="Reproduce two papers on antibodies and protection, or analyse your cohort.",
    )
    commands = main.add_subparsers(dest="command", required=True)

    build = commands.add_parser("build", help="run the notebooks that changed, and render the site")
    build.add_argument(
        "-f", dest="file", type=Path, metavar="PARAMS.yml", help="parameters, under each notebook's name"
    )
    build.add_argument(
        "--out",
        type=Path,
        default=Path("_build"),
        metavar="DIR",
        help="the site goes to DIR/html (default: _build)",
    )
    build.add_argument(
        "--require-real-data", action="store_true", help="stop if Kenya, HVTN 505 or VAST would be simulated"
    )
    _add_shared(build)

    studies = commands.add_parser("run", help="run one notebook with your own parameters").add_subparsers(
        dest="notebook", required=True
    )
    for name, declared in NOTEBOOKS.items():
        _add_notebook(studies, name, declared, arguments)

    verify = commands.add_parser(
        "verify", help="re-run the studies, and check them against the papers and the recorded results"
    )
    verify.add_argument("studies", nargs="*", metavar="STUDY", help="by default all four")
    verify.add_argument(
        "-f", dest="file", type=Path, metavar="PARAMS.yml", help="as for build: a seed, or CHMI's data_file"
    )
    verify.add_argument(
        "--record", action="store_true", help="for maintainers: record this run as the reference"
    )
    _add_shared(verify, quick=False)

    analyse = _add_notebook(commands, "analyse", Cohort, arguments, help="analyse your own cohort")
    analyse.add_argument("data_file", metavar="FILE", help="CSV, TSV, space-separated text or xlsx")
    for flag, metavar in ANALYSE_OPTIONS.items():
        field = Cohort.model_fields[flag[2:].replace("-", "_")]
        action = "append" if field.default == [] else "store"
        analyse.add_argument(
            flag, metavar=metavar, action=action, required=flag == "--outcome", help=field.description
        )
    return main


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parser(arguments).parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from srclib import commands

        return getattr(commands, options.command)(options)
    except (InputError, RunError, OSError) as error:
        print(f"serobook: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("serobook: interrupted. Earlier output is as it was.", file=sys.stderr)
        return 130
