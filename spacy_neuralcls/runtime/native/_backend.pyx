# cython: language_level=3, auto_pickle=False, freethreading_compatible=True
"""Hands Python's strings to the C code, and its results back."""

from cpython.exc cimport PyErr_Occurred
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
    PyUnicode_READ,
    PyUnicode_Substring,
)
from libc.stdint cimport uint8_t, uint32_t

from . cimport declarations as c

import numpy as np

from .. import forms


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    c.Char* PyUnicode_AsUCS4(object, c.Char*, Py_ssize_t, int) except NULL


# Positions in a text, and in a group of texts, have 32 bits.
cdef Py_ssize_t MAX_CHARS = 2**30
cdef size_t NEARBY_CHARS = 32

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
    if length >= MAX_CHARS:
        raise ValueError(f"A text must have fewer than {MAX_CHARS:,} characters.")
    return c.Text(PyUnicode_DATA(text), length, PyUnicode_KIND(text))


cdef inline bint is_unusual(c.Char code, c.Char before) noexcept:
    """Whether `forms.normalize` might change a character, given the one before."""
    is_doubled = (code == before) & ((code == 32) | (code == 39))
    return (code < 32) | (code > 126) | (code == 96) | is_doubled


cdef bint is_plain_ascii(text, c.Text view) noexcept:
    if not PyUnicode_IS_ASCII(text):
        return False
    cdef const uint8_t* chars = <const uint8_t*>view.data
    cdef uint8_t is_found = view.length and is_unusual(chars[0], 32)
    cdef size_t i
    for i in range(1, view.length):
        is_found |= is_unusual(chars[i], chars[i - 1])
    return not is_found


cdef inline c.Char char_at(c.Text view, size_t i) noexcept:
    return PyUnicode_READ(view.char_size, <void*>view.data, i)


cdef size_t find_unusual(c.Text view, size_t start) noexcept:
    """`start` is 0, or follows a space."""
    cdef c.Char before = 32
    while start < view.length and not is_unusual(char_at(view, start), before):
        before = char_at(view, start)
        start += 1
    return start


cdef normalize(text, c.Text view, int form):
    """Call `forms.normalize`, which is slow, on only the words that it might change."""
    cdef list pieces = []
    cdef size_t done = 0, start, end, found = find_unusual(view, 0)
    while found < view.length:
        start = found
        while start > done and char_at(view, start - 1) != 32:
            start -= 1
        # Unusual words that lie close together share a call.
        end = found
        while found < view.length and found <= end + NEARBY_CHARS:
            end = found
            while end < view.length and char_at(view, end) != 32:
                end += 1
            found = find_unusual(view, end + 1)
        if start > done:
            pieces.append(PyUnicode_Substring(text, done, start - 1))
        pieces.append(forms.normalize(PyUnicode_Substring(text, start, end), form))
        done = end + 1
    pieces.append(PyUnicode_Substring(text, done, view.length))
    return " ".join(filter(None, pieces))


cdef float* address(array) except? NULL:
    """The address of a new array of float32, or NULL for None."""
    if array is None:
        return NULL
    cdef float[:, ::1] view = array
    return &view[0, 0] if view.shape[0] else NULL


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

    def run_texts(self, texts, bint normalizes):
        if self.model.network and self.network.pooling == c.KEEP_ALL:
            raise ValueError("A state for each token needs texts that are split.")
        # Another thread could change the caller's list, and free a string.
        return self.run(list(texts), None, normalizes)

    def run_words(self, texts):
        texts = [list(words) for words in texts]
        counts = np.array([len(words) for words in texts], dtype=np.uint32)
        return self.run([word for words in texts for word in words], counts, False)

    cdef tuple run(self, list inputs, uint32_t[::1] counts, bint normalizes):
        cdef size_t texts = len(inputs) if counts is None else len(counts)
        outputs = scores = None
        if self.model.network:
            rows = len(inputs) if self.network.pooling == c.KEEP_ALL else texts
            outputs = np.empty((rows, self.network.output_width), np.float32)
        if self.model.ngrams:
            scores = np.empty((texts, self.ngrams.labels), np.float32)
        if not texts:
            return outputs, scores
        cdef float* to_outputs = address(outputs)
        cdef float* to_scores = address(scores)
        cdef const uint32_t* word_counts = NULL if counts is None else &counts[0]
        cdef Workspace workspace = self.take_workspace(needs_rules=counts is None)
        cdef c.Text* views = <c.Text*>PyMem_Malloc(len(inputs) * sizeof(c.Text))
        cdef Py_ssize_t i
        cdef int status
        if not views:
            raise MemoryError
        try:
            for i in range(len(inputs)):
                views[i] = view_text(inputs[i])
                if normalizes and not is_plain_ascii(inputs[i], views[i]):
                    inputs[i] = normalize(inputs[i], views[i], self.form)
                    views[i] = view_text(inputs[i])
            with nogil:
                status = c.run_model(
                    &self.model,
                    &workspace.state,
                    views,
                    word_counts,
                    texts,
                    to_outputs,
                    to_scores,
                )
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
