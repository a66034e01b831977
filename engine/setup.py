"""The serving install: `spacy_neuralcls.load`, the engine and `serve`."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.sdist import sdist

PACKAGES = [
    "spacy_neuralcls",
    "spacy_neuralcls.data",
    "spacy_neuralcls.models",
    "spacy_neuralcls.runtime",
    "spacy_neuralcls.runtime.native",
    "spacy_neuralcls.serving",
    "spacy_neuralcls.workflows",
]
SOURCES = (".py", ".pyi", ".typed", ".c", ".h", ".pyx", ".pxd", ".pxi")
# The sources are in the repository, or in an sdist's copy of its layout.
COPY = "repository"
ROOT = COPY if Path(COPY).is_dir() else ".."


class SdistWithSources(sdist):
    """Copies the sources in, since an sdist cannot name files above its folder."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, ["README.md", "pyproject.toml", "setup.py"])
        for package in PACKAGES:
            folder = package.replace(".", "/")
            (target := Path(base_dir, COPY, folder)).mkdir(parents=True)
            for path in Path(ROOT, folder).iterdir():
                if path.suffix in SOURCES:
                    shutil.copy(path, target)
        shutil.copy(Path(ROOT, "setup.py"), Path(base_dir, COPY))


arguments = runpy.run_path(f"{ROOT}/setup.py")["engine_arguments"](ROOT)
arguments["cmdclass"]["sdist"] = SdistWithSources
setup(
    version=runpy.run_path(f"{ROOT}/spacy_neuralcls/__init__.py")["__version__"],
    packages=PACKAGES,
    package_dir={"spacy_neuralcls": f"{ROOT}/spacy_neuralcls"},
    package_data={"": ["py.typed", "*.pyi"]},
    include_package_data=False,
    **arguments,
)
