# Every target sets up .venv first, and again after a change to setup.cfg or to the
# engine's compiled sources.

PYTHON ?= python3
# The tested release. It is installed first, so that it is the one pip keeps.
# For another, on the first run: make install TORCH=torch==2.11.0
TORCH ?= torch==2.13.0

BIN := .venv/bin
INSTALLED := .venv/.installed
NATIVE := spacy_neuralcls/runtime/native

.PHONY: demo test lint docs install

# The project's default encoder is the CNN, and that of `neuralcls train` the BiLSTM.
demo: $(INSTALLED)
	$(BIN)/python -m spacy project run demo . --vars.encoder bilstm

# Neighbouring tests share trained models, and worksteal keeps them in one process.
test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(NATIVE)/*.pyx $(NATIVE)/*.pxd $(NATIVE)/*.pxi
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/mkdocs build --strict

install: $(INSTALLED)

# A torch that is already there, such as a build for the user's GPU, is left alone.
$(INSTALLED): setup.cfg setup.py $(wildcard $(addprefix $(NATIVE)/*.,c h pyx pxd pxi))
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip show --quiet torch 2>/dev/null || $(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
