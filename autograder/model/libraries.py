"""The libraries that student code may import, and the packages that bring them."""

import re
from difflib import get_close_matches
from importlib import metadata
from importlib.util import find_spec

# Every result depends on the versions of these.
CORE_PACKAGES = (
    "ipython", "joblib", "matplotlib", "numpy", "otter-grader", "pandas", "scikit-learn", "scipy",
    "seaborn",
)  # fmt: skip
CORE_MODULES = ("matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn")
USUAL_ALIASES = ("np", "pd", "plt", "sns")
# Packages that are not named like their module, or that look like a misspelt core one.
PACKAGES = {
    "bayes_opt": "bayesian-optimization",
    "cv2": "opencv-python-headless",
    "dotenv": "python-dotenv",
    "imblearn": "imbalanced-learn",
    "mrmr": "mrmr-selection",
    "scikitplot": "scikit-plot",
    "skimage": "scikit-image",
    "skopt": "scikit-optimize",
    "tslearn": "tslearn",
    "umap": "umap-learn",
}


def is_installed(module: str) -> bool:
    """Nothing is imported to find out."""
    try:
        return find_spec(module.partition(".")[0]) is not None
    except ValueError:  # `__main__` and its like
        return True


def is_misspelt(module: str) -> bool:
    if module in PACKAGES or module in CORE_MODULES:
        return False
    as_long = [core for core in CORE_MODULES if abs(len(core) - len(module)) <= 1]
    return module in USUAL_ALIASES or bool(get_close_matches(module.lower(), as_long, 1, 0.8))


def is_known(module: str) -> bool:
    """Ours to name: listed here, or an optional extra of a core package."""
    extras = (line for package in CORE_PACKAGES for line in metadata.requires(package) or ())
    return module in PACKAGES or any(re.split(r"[^\w-]", line)[0] == module for line in extras)


def package_of(module: str) -> str:
    return PACKAGES.get(module, module)
