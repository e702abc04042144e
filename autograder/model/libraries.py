"""The libraries that student code may import, and the packages that bring them."""

from difflib import get_close_matches
from importlib.util import find_spec

# Every result depends on the versions of these.
CORE_PACKAGES = (
    "ipython", "joblib", "matplotlib", "numpy", "otter-grader", "pandas", "scikit-learn", "scipy",
    "seaborn",
)  # fmt: skip
CORE_MODULES = ("matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn")
# Packages that are not named like their module, or that look like a misspelt core one.
PACKAGES = {
    "bayes_opt": "bayesian-optimization",
    "cv2": "opencv-python-headless",
    "dotenv": "python-dotenv",
    "geopandas": "geopandas",
    "imblearn": "imbalanced-learn",
    "mrmr": "mrmr-selection",
    "scikitplot": "scikit-plot",
    "skimage": "scikit-image",
    "skopt": "scikit-optimize",
    "tabulate": "tabulate",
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
    return module not in PACKAGES and bool(get_close_matches(module.lower(), CORE_MODULES, 1, 0.8))


def package_of(module: str) -> str:
    return PACKAGES.get(module, module)
