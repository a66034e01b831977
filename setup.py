"""Builds the compiled engine. `setup.cfg` has everything else."""

import copy
import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = "spacy_neuralcls/runtime/native"
# Without contraction, every instruction set rounds alike.
FLAGS = ["-std=gnu11", "-O3", "-ffp-contract=off", "-fno-trapping-math"]
FLAGS += ["-fno-math-errno", "-fno-wrapv", "-fvisibility=hidden"]
MSVC_FLAGS = ["/std:c11", "/O2", "/fp:precise"]
# MSVC takes an instruction set for a whole file. Without it, the loops that it
# vectorises itself would be SSE, which is slow among AVX instructions.
MSVC_X64_FLAGS = {"kernels_avx2.c": "/arch:AVX2", "kernels_avx512.c": "/arch:AVX512"}


class BuildEngine(build_ext):
    def build_extension(self, extension: Extension) -> None:
        is_msvc = self.compiler.compiler_type == "msvc"
        extension.extra_compile_args = MSVC_FLAGS if is_msvc else FLAGS
        if is_msvc and self.plat_name == "win-amd64":
            extension = self.with_avx_objects(extension)
        super().build_extension(extension)

    def with_avx_objects(self, extension: Extension) -> Extension:
        """Compile the files that need their own flags, and leave the rest to build."""
        rest = copy.copy(extension)
        rest.sources, rest.extra_objects = [], []
        for source in extension.sources:
            if flag := MSVC_X64_FLAGS.get(Path(source).name):
                rest.extra_objects += self.compiler.compile(
                    [source], self.build_temp, extra_postargs=[*MSVC_FLAGS, flag]
                )
            else:
                rest.sources.append(source)
        rest.depends = [*extension.depends, *extension.sources]
        return rest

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
