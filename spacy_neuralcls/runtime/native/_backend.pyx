# cython: language_level=3, auto_pickle=False, freethreading_compatible=True
"""Hands Python's strings to the C code, and its results back."""

from cpython.exc cimport PyErr_Occurred
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
)
from libc.stdint cimport uint8_t, uint32_t

from . cimport declarations as c

import numpy as np

from .. import forms


cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    c.Char* PyUnicode_AsUCS4(object, c.Char*, Py_ssize_t, int) except NULL


# Asking the processor is slow in a virtual machine, so it is done once.
cdef const c.Kernels* KERNELS[c.MAX_KERNEL_SETS]
cdef list KERNEL_NAMES = [
    KERNELS[i].name.decode("ascii") for i in range(c.find_kernels(KERNELS))
]


cdef const c.Kernels* require_kernels(str name) except NULL:
    if name not in KERNEL_NAMES:
        raise ValueError(f"This processor cannot run the {name} kernels.")
    return KERNELS[KERNEL_NAMES.index(name)]


def available_kernels():
    return KERNEL_NAMES.copy()


cdef int check(int status) except -1:
    """Raise if the C code failed: for lack of memory, unless a callback has raised."""
    if status < 0 and not PyErr_Occurred():
        raise MemoryError
    return -1 if status < 0 else 0


cdef int ask_python(
    void* pattern, const c.Char* chars, size_t length, c.Spans* found
) except -1 with gil:
    text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, chars, length)
    for start, end in (<object>pattern).find(text):
        check(c.spans_append(found, start, end))
    return 0


cdef Py_ssize_t lower(
    const c.Char* chars, size_t length, c.Char* lowered
) except -1 with gil:
    word = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, chars, length).lower()
    PyUnicode_AsUCS4(word, lowered, 3 * length, False)
    return len(word)


cdef c.Text view_text(text) except *:
    """View a str's characters, for as long as it lives. Raises TypeError otherwise."""
    length = PyUnicode_GetLength(text)
    if length >= c.MAX_TEXT_CHARS:
        limit = <Py_ssize_t>c.MAX_TEXT_CHARS
        raise ValueError(f"A text must have fewer than {limit:,} characters.")
    return c.Text(PyUnicode_DATA(text), length, PyUnicode_KIND(text))


cdef int respell(c.Char code, int form, c.Chars* normal) except -1 with gil:
    if (piece := forms.respell(chr(code), form)) is None:
        return 0
    check(c.chars_append(normal, view_text(piece)))
    return 1


cdef int normalize(
    const c.Char* chars, size_t length, int form, c.Chars* normal
) except -1 with gil:
    text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, chars, length)
    text = forms.normalize(text, form)
    return check(c.chars_append(normal, view_text(text)))


cdef float* address(array) except? NULL:
    """The address of a new array of float32, or NULL for None."""
    if array is None:
        return NULL
    cdef float[:, ::1] view = array
    return &view[0, 0] if view.shape[0] else NULL


def fill_dicts(dicts, list names, const double[:, :] rows):
    """Write a row of numbers to each dict, under the names."""
    cdef dict unscored = dict.fromkeys(names)
    cdef Py_ssize_t i = 0, j
    for each in dicts:
        # Copying a dict of the right size is quicker than growing one.
        each.update(unscored)
        for j in range(len(names)):
            each[names[j]] = rows[i, j]
        i += 1


cdef class Workspace:
    cdef c.Workspace state

    def __dealloc__(self):
        c.workspace_free(&self.state)


include "weights.pxi"
include "trees.pxi"


cdef class Backend(Weights):
    """Splits and scores texts in C. `reference.Backend` has the same methods."""

    # A call takes one, and puts it back unless it fails.
    cdef list idle_workspaces

    def __cinit__(self):
        self.idle_workspaces = []

    def spans(self, text):
        cdef Workspace workspace = self.take_workspace(needs_rules=True)
        cdef c.Text view = view_text(text)
        cdef int status
        with nogil:
            status = c.split_text(&self.model, &workspace.state, view)
        check(status)
        cdef c.Tokens* tokens = &workspace.state.tokenizer.tokens
        spans = [(token.start, token.end) for token in tokens.items[:tokens.size]]
        self.idle_workspaces.append(workspace)
        return spans

    def run_texts(self, texts, bint normalizes, early_exit=None):
        if self.model.network and self.network.pooling == c.KEEP_ALL:
            raise ValueError("A state for each token needs texts that are split.")
        # Another thread could change the caller's list, and free a string.
        return self.run(list(texts), None, normalizes, early_exit)

    def run_words(self, texts):
        texts = [list(words) for words in texts]
        counts = np.array([len(words) for words in texts], dtype=np.uint32)
        inputs = [word for words in texts for word in words]
        return self.run(inputs, counts, False, None)

    cdef tuple run(
        self, list inputs, uint32_t[::1] counts, bint normalizes, early_exit
    ):
        cdef size_t texts = len(inputs) if counts is None else len(counts)
        outputs = scores = None
        if self.model.network:
            rows = len(inputs) if self.network.pooling == c.KEEP_ALL else texts
            outputs = np.empty((rows, self.network.output_width), np.float32)
        if self.model.ngrams:
            scores = np.empty((texts, self.ngrams.labels), np.float32)
        if not texts:
            return outputs, scores
        cdef c.Batch batch
        batch.word_counts = NULL if counts is None else &counts[0]
        batch.texts, batch.normalizes, batch.exit = texts, normalizes, NULL
        batch.outputs, batch.scores = address(outputs), address(scores)
        cdef c.EarlyExit settings
        cdef const float[::1] bias
        if early_exit is not None:
            bias = np.require(early_exit.bias, requirements="CA")
            settings = c.EarlyExit(
                early_exit.glance_weight,
                early_exit.ngram_weight,
                early_exit.ngram_share,
                early_exit.margin,
                &bias[0],
            )
            batch.exit = &settings
        cdef Workspace workspace = self.take_workspace(needs_rules=counts is None)
        cdef c.Text* views = <c.Text*>PyMem_Malloc(len(inputs) * sizeof(c.Text))
        cdef Py_ssize_t i
        cdef int status
        if not views:
            raise MemoryError
        try:
            for i in range(len(inputs)):
                views[i] = view_text(inputs[i])
            batch.inputs = views
            with nogil:
                status = c.run_model(&self.model, &workspace.state, batch)
            check(status)
        finally:
            PyMem_Free(views)
        self.idle_workspaces.append(workspace)
        return outputs, scores

    cdef Workspace take_workspace(self, bint needs_rules):
        if needs_rules and not self.has_rules:
            raise ValueError("This engine has no tokenizer, and takes only words.")
        # Without the GIL, another thread could take the last one after a test.
        try:
            return self.idle_workspaces.pop()
        except IndexError:
            pass
        cdef Workspace workspace = Workspace()
        workspace.state.tokenizer.rules = &self.rules
        return workspace
