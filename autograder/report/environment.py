"""Gets a student's libraries right. The function is pasted into the notebook's first cell."""


def _prepare_environment(needs: "dict[str, list[str]]", words: "dict[str, str]") -> None:
    """`needs` gives each module's package, its least version, and what to ask pip for."""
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

    def is_older(version: str, least: str) -> bool:
        found, needed = ([int(n) for n in re.findall(r"\d+", v)] for v in (version, least))
        return found < needed

    def installed(package: str) -> str:
        try:
            return importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            return ""

    if "vidra_checks" in sys.modules:  # the checker is loaded, or this is the grader
        return
    if sys.version_info < (3, 11):  # noqa: UP036
        stop("old_python")
    if wanted := [ask for name, least, ask in needs.values() if is_older(installed(name), least)]:
        packages = " ".join(f'"{ask}"' for ask in wanted)
        print(words["installing"].format(packages=packages), flush=True)
        command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", *wanted]
        pip = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if pip.returncode:
            stop("install_failed", packages=packages, error=pip.stderr.strip()[-300:])
        importlib.invalidate_caches()
    for module, (name, least, _) in needs.items():
        if is_older(getattr(sys.modules.get(module), "__version__", least), least):
            stop("restart", packages=name)
