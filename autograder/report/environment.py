"""Gets a student's libraries right. The function is pasted into the notebook's first cell."""


def _prepare_environment(needs: "dict[str, list[str]]", words: "dict[str, str]") -> None:
    """`needs` gives each module's package, its least version, and the first that is too new."""
    import importlib.metadata
    import re
    import subprocess
    import sys

    class Stop(Exception):
        def _render_traceback_(self) -> "list[str]":  # a notebook shows the advice alone
            return [str(self)]

    def stop(key: str, **params: str) -> None:
        kind = Stop if "IPython" in sys.modules else SystemExit
        raise kind(words[key].format(**params)) from None

    def numbers(version: str) -> "list[int]":
        return [int(number) for number in re.findall(r"\d+", version)]

    def installed(package: str) -> str:
        try:
            return importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            return ""

    if "vidra_checks" in sys.modules:  # the checker is loaded, or this is the grader
        return
    if sys.version_info < (3, 11):  # noqa: UP036
        stop("old_python")
    for module, (package, least, too_new) in needs.items():
        wanted, error = f"{package}>={least},<{too_new}", ""
        if not numbers(least) <= numbers(installed(package)) < numbers(too_new):
            print(words["installing"].format(package=wanted), flush=True)
            pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", wanted]
            error = subprocess.run(pip, capture_output=True, errors="replace").stderr.strip()
            importlib.invalidate_caches()
        if numbers(installed(package)) < numbers(least):
            stop("install_failed", package=wanted, error=error[-300:])
        in_use = numbers(getattr(sys.modules.get(module), "__version__", installed(package)))
        if in_use < numbers(least):
            stop("restart", package=package)
        if in_use >= numbers(too_new):  # it works, but may advise what the grader lacks
            print(words["too_new"].format(package=wanted), flush=True)
