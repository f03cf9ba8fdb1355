"""Gathers settings from flags, the environment and afternote.toml, and reports every fault at once."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from afternote.errors import SetupError
from afternote.settings import Services, Settings

_PREFIX = "AFTERNOTE_"
_DEFAULT_FILE = Path("afternote.toml")
_ONLY_FLAGS = ("dry-run", "index-only")
_Model = TypeVar("_Model", bound=BaseModel)

_TOGETHER = (
    ("pagerduty_client_id", "pagerduty_client_secret", "pagerduty_subdomain"),
    ("langfuse_public_key", "langfuse_secret_key"),
    ("price_input", "price_output"),
)


class _Given(NamedTuple):
    value: object
    origin: str


def load(
    flags: Mapping[str, object], environ: Mapping[str, str], file: Path | None = None
) -> tuple[Settings, Services]:
    # Secrets made with `echo` end in a newline, and templates leave unused variables empty.
    env = {name: value.strip() for name, value in environ.items() if value.strip()}
    in_file = _read(file or _DEFAULT_FILE) if file or _DEFAULT_FILE.exists() else {}
    ours = {
        **in_file,
        **_from_env(Settings, env, _PREFIX),
        **{name: _Given(value, f"--{name}") for name, value in flags.items() if value},
    }
    theirs = _from_env(Services, env, "")

    problems = [*_misspelt(in_file, env), *_incomplete({**ours, **theirs})]
    settings, services = _build(Settings, ours, problems), _build(Services, theirs, problems)
    if problems or settings is None or services is None:
        raise SetupError("\n".join(problems))
    return settings, services


def _read(path: Path) -> dict[str, _Given]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check --config.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f'{path} is not valid TOML: {error}. A line looks like: lookback = "7d"') from None
    return {key: _Given(value, f"{key} in {path}") for key, value in table.items()}


def _from_env(model: type[BaseModel], env: Mapping[str, str], prefix: str) -> dict[str, _Given]:
    variables = {name: prefix + name.upper() for name in model.model_fields}
    return {name: _Given(env[variable], variable) for name, variable in variables.items() if variable in env}


def _misspelt(in_file: Mapping[str, _Given], env: Mapping[str, str]) -> Iterator[str]:
    known = list(Settings.model_fields)
    for key in sorted(in_file.keys() - set(known)):
        if key.lower() in Services.model_fields:
            yield f"{in_file[key].origin} belongs in the environment. Set {key.upper()} there."
        else:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(known)}."
            yield f"{in_file[key].origin} is not a setting. {hint}"
    for flag in _ONLY_FLAGS:
        if (variable := _PREFIX + flag.upper().replace("-", "_")) in env:
            yield f"{variable} is not a setting, and would not stop the writes. Pass --{flag}."
    for variable in env:
        name = variable.removeprefix(_PREFIX).lower()
        # Only near misses count: Kubernetes sets AFTERNOTE_PORT and the like for a Service of that name.
        if variable.startswith(_PREFIX) and name not in known:
            for match in difflib.get_close_matches(name, known, n=1, cutoff=0.85):
                yield f"{variable} is not a setting. Did you mean {_PREFIX}{match.upper()}?"


def _incomplete(given: Mapping[str, _Given]) -> Iterator[str]:
    for group in _TOGETHER:
        present = [given[name].origin for name in group if name in given]
        missing = [
            (_PREFIX if name in Settings.model_fields else "") + name.upper() for name in group if name not in given
        ]
        if present and missing:
            yield f"{present[0]} is set, so set {' and '.join(missing)} too."
    if "langfuse_public_key" in given and "langfuse_base_url" not in given:
        yield "Langfuse's keys are set, so set LANGFUSE_BASE_URL too. No host is assumed for transcripts."


def _build(model: type[_Model], given: Mapping[str, _Given], problems: list[str]) -> _Model | None:
    try:
        return model.model_validate({name: entry.value for name, entry in given.items()})
    except ValidationError as invalid:
        for error in invalid.errors():
            name = str(error["loc"][0])
            value, origin = given[name]
            may_show = model is Settings or name == "pagerduty_region"
            fault = f"cannot be {value!r}" if may_show else "is not valid"
            advice = error["msg"].removeprefix("Value error, ")
            problems.append(f"{origin} {fault}: {advice[0].lower()}{advice[1:]}.")
        return None
