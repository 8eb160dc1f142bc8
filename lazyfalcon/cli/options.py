"""Options that the commands share: numbers, lists of them, output and progress."""

import contextlib
import io
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial, wraps
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import click

from lazyfalcon import files
from lazyfalcon.errors import InvalidInput
from lazyfalcon.report import latex
from lazyfalcon.report.tables import FORMATS

_F = TypeVar("_F", bound=Callable[..., Any])
_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,4})?"
_ENDINGS = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
_PICTURES = (".pdf", ".png", ".svg")


class _Number(click.ParamType):  # type: ignore[type-arg]  # generic only in recent click
    """A decimal number or a power, as in 215, 1e6, 2^16 or 2**-40."""

    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        text = value.strip().replace("−", "-")
        parts = re.fullmatch(rf"({_DECIMAL})(?:(?:\^|\*\*)({_DECIMAL}))?", text[:400], re.ASCII)
        if not parts or len(text) > 400:
            self.fail(f"{value[:40]!r} is not a finite number such as 215, 1e6 or 2^16", param, ctx)
        sign, base, power = -1 if text[0] == "-" else 1, parts[1].lstrip("+-"), parts[2] or "1"
        try:
            size = math.pow(float(base), float(power))
        except (OverflowError, ValueError):
            size = math.inf
        if not math.isfinite(size) or (size == 0 and Decimal(base)):
            self.fail(f"{value[:40]!r} is out of range", param, ctx)
        if self.name == "number":
            return sign * size
        numbers = Decimal(base), Decimal(power)
        if any(number != number.to_integral_value() or number < 0 for number in numbers):
            self.fail(f"{value[:40]!r} is not a whole number", param, ctx)
        return sign * int(numbers[0]) ** int(numbers[1])  # exact, unlike `size`


REAL = _Number("number")
INTEGER = _Number("integer")
PATH = click.Path(path_type=Path, readable=False)  # opening it gives the better message

real, integer = partial(click.option, type=REAL), partial(click.option, type=INTEGER)
path, flag = partial(click.option, type=PATH), partial(click.option, is_flag=True)
word = partial(click.option, metavar="NAME")
choice = partial(click.Choice, case_sensitive=False)


class _Several(click.Option):
    """An option whose values come after one flag, after many, or with commas between them."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        items: list[Any] = []
        for item in value or ():
            if not isinstance(item, str):
                items.append(item)
            elif re.search(r"\d,0\d", item):
                raise click.BadParameter(f"write {item!r} with no thousands separator", ctx, self)
            else:
                items += item.removesuffix(",").split(",")
        return super().type_cast_value(ctx, items)


class Command(click.Command):
    """A command whose `several` options take all the values that follow them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for p in self.params if isinstance(p, _Several) for flag in p.opts}
        positional = any(isinstance(p, click.Argument) for p in self.params)
        spread: list[str] = []
        flag = None
        for index, word in enumerate(args):
            if word == "--":
                spread += args[index:]
                break
            number = re.fullmatch(r"[-+]?\.?\d[-+\d.,eE^*]*", word)
            if not number and word.startswith("-"):
                flag = name if (name := word.partition("=")[0]) in flags else None
            elif flag and spread[-1] != flag:
                if number or not positional:
                    spread.append(flag)
                else:
                    flag = None
            spread.append(word)
        return super().parse_args(ctx, spread)


def command(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Any]], Command]:
    """`click.command` for a command that has `several` options."""
    return click.command(name, cls=Command, **settings)


def several(*names: str, type: Any = REAL, **settings: Any) -> Callable[[_F], _F]:
    """An option with a tuple of values: `--sigma 16 32`, `--sigma 16,32` or the flag repeated."""
    settings.setdefault("metavar", f"{click.types.convert_type(type).name.upper()}...")
    return click.option(*names, cls=_Several, type=type, multiple=True, **settings)


def together(*options: Callable[[Any], Any]) -> Callable[[_F], _F]:
    """Several options as one decorator. The help lists them in this order."""

    def decorate(function: _F) -> _F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


long_run = together(
    integer("--workers", help="Processes. Default: every core."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    path("--save", help="Keep the run in this file, and go on from it if it exists."),
    flag("--force", help="Start again, and replace the file of --save."),
    path("--load", "saved", help="Report on a saved run, and measure nothing."),
)


def seed(text: str) -> bytes:
    """The bytes of --seed."""
    with contextlib.suppress(ValueError):
        if data := bytes.fromhex(text):
            return data
    raise InvalidInput("--seed takes bytes in hexadecimal, two digits each")


def cost_models(function: _F) -> _F:
    """The option --cost-model, with one or more values."""
    from lazyfalcon.estimator import COST_MODELS

    about = f"The price of lattice reduction: {', '.join(COST_MODELS)}. Several give one report."
    settings = {"type": str, "metavar": "NAME...", "default": ["matzov"], "help": about}
    return several("--cost-model", "models", **settings)(function)


def source(path: Path) -> Path | BinaryIO:
    """A file to read, or standard input for "-"."""
    if str(path) != "-":
        return path
    if not sys.stdin:
        raise InvalidInput("standard input is closed")
    return sys.stdin.buffer


def refuse_overlap(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse to write one file over another of the same command. A device may serve twice."""

    def identity(path: Path) -> object:
        return path.stat()[1:3] if path.is_file() else files.resolved(path)  # inode, device

    read, written = set(map(identity, filter(None, inputs))), set()
    for path in (path for path in outputs if path and (path.is_file() or not path.exists())):
        if identity(path) in read:
            raise InvalidInput(f"{path} is an input, and named twice: an output would replace it")
        if identity(path) in written:
            raise InvalidInput(f"two outputs are the same file: {path} is named twice")
        written.add(identity(path))


def destination(out: Path | None) -> Path | None:
    """A file that can be written, or None for standard output, which "-" names too."""
    if out is None or str(out) == "-":
        return None
    files.check_writable(out)
    return out


out = path(
    "--out",
    callback=lambda ctx, param, out: destination(out),
    help="Write to this file, not to standard output.",
)


_STYLE = "lazyfalcon.style"
_output = together(
    click.option(
        "--format",
        type=choice(FORMATS),
        help="Default: text, or what the ending of --out says (.json, .csv, .md, .tex).",
    ),
    out,
    several("--keep-tables", type=INTEGER, help="Give these tables, counted from 1."),
    several(
        "--keep-columns",
        type=str,
        metavar="NAME...",
        help="Give these, by key or by header. The paper's bits bring the supported ones.",
    ),
    flag("--bare", help="LaTeX: the tabulars alone, for a table environment of your own."),
    word("--label", help="LaTeX: the label of the first table. The others are NAME-2 and so on."),
)


def output(function: _F) -> _F:
    """The options of `emit`. The command gets --format and --out; bad ones are refused at once."""

    @wraps(function)
    def styled(
        keep_tables: tuple[int, ...],
        keep_columns: tuple[str, ...],
        bare: bool,
        label: str | None,
        **given: Any,
    ) -> Any:
        format = _format(given["format"], given["out"])
        if not given["format"] and given["out"] and given["out"].suffix.lower() in _PICTURES:
            raise InvalidInput(f"--out takes a table, not a picture: name it {', '.join(_ENDINGS)}")
        if format != "latex":
            refuse_unused("needs --format latex", "bare", "label")
        if format in ("json", "csv"):
            refuse_unused(f"does not apply to {format.upper()}, which is one table", "keep_tables")
        if label is not None:
            latex.label(label, 0)
        click.get_current_context().meta[_STYLE] = keep_tables, keep_columns, bare, label
        return function(**given)

    return cast(_F, _output(styled))


def _format(format: str | None, out: Path | None) -> str:
    return format or _ENDINGS.get(out.suffix.lower() if out else "", "text")


def emit(report: Any, format: str | None, out: Path | None) -> None:
    """Print a report, or write it whole to `out`. Either way it is UTF-8."""
    format = _format(format, out)
    tables, columns, bare, label = click.get_current_context().meta.get(_STYLE, [None] * 4)
    if tables or columns:
        data = format in ("json", "csv")
        report = (getattr(report, "data", report) if data else report).select(tables, columns)
    text = report.render(format, **({"bare": bare, "label": label} if bare or label else {}))
    if out:
        files.write(out, text.encode(errors="backslashreplace"))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    click.echo(text, nl=False)


def refuse_unused(reason: str, *names: str) -> None:
    """Refuse any of these parameters that was typed, since it would be ignored.

    `reason` completes the message: "needs --estimator sage".
    """
    ctx = click.get_current_context()
    for param in ctx.command.params:
        source = ctx.get_parameter_source(param.name or "")
        if param.name in names and source is click.core.ParameterSource.COMMANDLINE:
            raise InvalidInput(f"{param.opts[0]} {reason}")


@contextlib.contextmanager
def progress(total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """A function to call with each count of units done. A terminal shows a bar on stderr."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=f" {unit}", delay=0.5, leave=False, file=sys.stderr) as bar:
        yield bar.update
