"""Writes the list of names that only some versions of Python and the core libraries have.

python tests/tools/survey_versions.py PYTHON PYTHON... > autograder/grading/changed-names.txt

Each PYTHON is an environment with one generation of the libraries.
"""

import importlib
import inspect
import json
import pkgutil
import subprocess
import sys
import warnings
from collections import defaultdict
from contextlib import suppress

MODULES = """
    numpy numpy.linalg numpy.random pandas scipy.integrate scipy.sparse scipy.special scipy.stats
    scipy.spatial.distance matplotlib.cm matplotlib.pyplot seaborn sklearn.utils.validation
    builtins collections copy datetime functools itertools math operator random statistics typing
"""
CLASSES = "ndarray Generator DataFrame Series Index csr_matrix csr_array Axes Figure int float str"


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def parameters(thing):
    with suppress(Exception):
        found = inspect.signature(thing).parameters.values()
        if not any(p.kind is p.VAR_KEYWORD for p in found):
            return [p.name for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return None


def survey():
    """The names of each owner in this environment. A function's names are its parameters."""
    import sklearn

    inner = [m.name for m in pkgutil.iter_modules(sklearn.__path__) if m.name[0] != "_"]
    inner = [name for name in inner if name not in ("conftest", "setup", "tests", "experimental")]
    owners = {"python": [n for n in sys.stdlib_module_names if n[0] != "_"], "sklearn": inner}
    for path in [*MODULES.split(), *(f"sklearn.{name}" for name in inner)]:
        module = importlib.import_module(path)
        members = {name: getattr(module, name, None) for name in public(module)}
        owners[path] = [name for name, member in members.items() if not inspect.ismodule(member)]
        for name, member in members.items():
            if name in CLASSES.split():
                owners[name] = public(member)
                for method in public(member) if path == "pandas" else ():
                    owners[f"{name}.{method}"] = parameters(getattr(member, method, None))
            elif callable(member) and not path.startswith(("scipy.special", "builtins", "typing")):
                owners[f"{path}.{name}"] = parameters(member)
    return {owner: names for owner, names in owners.items() if names is not None}


def changed(surveys):
    owners_of = defaultdict(set)
    for owner in set().union(*surveys):
        versions = [set(one[owner]) for one in surveys if owner in one]
        for name in set.union(*versions) - set.intersection(*versions):
            owners_of[name].add(owner.rpartition(".")[2])
    return [" ".join([name, *sorted(owners)]) for name, owners in sorted(owners_of.items())]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if pythons := sys.argv[1:]:
        found = [json.loads(subprocess.check_output([python, __file__])) for python in pythons]
        print("\n".join(changed(found)))
    else:
        print(json.dumps(survey()))
