"""The libraries that student code may import, and the packages that bring them."""

import re
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from importlib import metadata
from importlib.util import find_spec

# The versions of these packages can affect every result.
CORE_PACKAGES = (
    "ipython", "joblib", "matplotlib", "numpy", "otter-grader", "pandas", "scikit-learn", "scipy",
    "seaborn",
)  # fmt: skip
CORE_MODULES = ("matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn")
USUAL_ALIASES = ("np", "pd", "plt", "sns")
# Common in courses, slow to import, and safe to import before a fork.
SLOW_TO_LOAD = (
    "altair", "datascience", "folium", "geopandas", "ipywidgets", "mglearn", "networkx", "nltk",
    "plotly.express", "plotly.graph_objects", "plotly.subplots", "plotly.figure_factory",
    "sqlalchemy", "statsmodels.api", "statsmodels.formula.api", "sympy", "torch",
)  # fmt: skip
# These start threads as they load, and a fork has no threads, so they are never preloaded.
STARTS_THREADS = ("duckdb", "grpc", "jax", "keras", "polars", "pyspark", "tensorflow")
# Packages that are not named like their module, or that look like a misspelt core one.
PACKAGES = {
    "bayes_opt": "bayesian-optimization",
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "dotenv": "python-dotenv",
    "imblearn": "imbalanced-learn",
    "mrmr": "mrmr-selection",
    "scikitplot": "scikit-plot",
    "skimage": "scikit-image",
    "skopt": "scikit-optimize",
    "tslearn": "tslearn",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}


def is_installed(module: str) -> bool:
    """Whether the module's top-level package is installed. Nothing is imported."""
    try:
        return find_spec(module.partition(".")[0]) is not None
    except ValueError:  # raised for `__main__` and other modules with no spec
        return True


def is_misspelt(module: str) -> bool:
    if module in PACKAGES or module in CORE_MODULES:
        return False
    as_long = [core for core in CORE_MODULES if abs(len(core) - len(module)) <= 1]
    return module in USUAL_ALIASES or bool(get_close_matches(module.lower(), as_long, 1, 0.8))


def is_known(module: str) -> bool:
    """Whether the module is in `PACKAGES`, or is a dependency or extra of a core package."""
    extras = (line for package in CORE_PACKAGES for line in metadata.requires(package) or ())
    return module in PACKAGES or any(re.split(r"[^\w-]", line)[0] == module for line in extras)


def package_of(module: str) -> str:
    return "scikit-learn" if module == "sklearn" else PACKAGES.get(module, module)


def of_student(imported: Iterable[str]) -> set[str]:
    """The slow libraries to load before the fork, for code with these imports."""
    packages = {module.partition(".")[0] for module in imported}
    slow = (module for module in SLOW_TO_LOAD if module.partition(".")[0] in packages)
    return set(filter(is_installed, slow))


def missing(requirements: Iterable[str]) -> list[str]:
    """The requirements of which no version is installed. Each is a pip line or a module name."""

    def is_there(name: str) -> bool:
        with suppress(metadata.PackageNotFoundError):
            return bool(metadata.distribution(name))
        return name.isidentifier() and is_installed(name)

    absent = [line for line in requirements if not is_there(name_in(line))]
    return list(dict.fromkeys(package_of(line) for line in absent))


def name_in(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement.strip())[0]


def how_to_install(requirements: list[str]) -> str:
    names, python = ", ".join(map(name_in, requirements)), shlex.quote(sys.executable)
    command = f"{python} -m pip install {shlex.join(requirements)}"
    return f"needs {names}, which Vidra's Python lacks. Run: {command}"
