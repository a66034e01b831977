"""Builds the compiled engine. `setup.cfg` has everything else."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = "spacy_neuralcls/runtime/native"
# Without contraction, every instruction set rounds alike.
FLAGS = ["-std=gnu11", "-O3", "-ffp-contract=off", "-fno-trapping-math"]
FLAGS += ["-fno-math-errno", "-fno-wrapv", "-fvisibility=hidden"]
MSVC_FLAGS = ["/std:c11", "/O2"]


class BuildEngine(build_ext):
    def build_extension(self, extension: Extension) -> None:
        is_msvc = self.compiler.compiler_type == "msvc"
        extension.extra_compile_args = MSVC_FLAGS if is_msvc else FLAGS
        super().build_extension(extension)

    def run(self) -> None:
        super().run()
        # Python that starts in a clone imports the clone, and not what was installed.
        if not self.inplace:
            self.copy_extensions_to_source()


def engine_arguments(root: str) -> dict:
    """For `setup`. `root` is the path from the working folder to the repository."""
    folder = Path(root, NATIVE)
    sources = [folder / "_backend.pyx", *sorted(folder.glob("*.c"))]
    extension = Extension(
        "spacy_neuralcls.runtime.native._backend",
        sources=[path.as_posix() for path in sources],
        depends=[path.as_posix() for path in folder.glob("*.h")],
        include_dirs=[str(folder)],
    )
    extensions = cythonize([extension], build_dir="build/cython", include_path=[root])
    # Where it cannot be compiled, the package falls back on numpy.
    extensions[0].optional = not os.environ.get("NEURALCLS_REQUIRE_COMPILED")
    return {"ext_modules": extensions, "cmdclass": {"build_ext": BuildEngine}}


if __name__ == "__main__":
    setup(**engine_arguments("."))
