"""The serving install: `spacy_neuralcls.load`, the engine and `serve`."""

import runpy

from setuptools import setup

PACKAGE = "../spacy_neuralcls"

setup(
    version=runpy.run_path(f"{PACKAGE}/__init__.py")["__version__"],
    packages=[
        "spacy_neuralcls",
        "spacy_neuralcls.models",
        "spacy_neuralcls.runtime",
        "spacy_neuralcls.runtime.native",
        "spacy_neuralcls.serving",
        "spacy_neuralcls.workflows",
    ],
    package_dir={"spacy_neuralcls": PACKAGE},
    package_data={"": ["py.typed", "*.pyi"]},
    include_package_data=False,
    **runpy.run_path("../setup.py")["engine_arguments"](".."),
)
