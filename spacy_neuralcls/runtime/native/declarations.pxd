# The parts of the C headers that Cython uses.

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef extern from "model.h" nogil:
    ctypedef uint32_t Char

    ctypedef struct Memory:
        pass

    void memory_free(Memory* memory)

    ctypedef struct Span:
        uint32_t start
        uint32_t end

    ctypedef struct Spans:
        Span* items
        size_t size
        Memory memory

    ctypedef struct Entry:
        uint64_t key
        uint32_t first
        uint32_t count

    ctypedef struct Map:
        pass

    int map_set(Map* map, Entry entry)
    void map_free(Map* map)

    ctypedef enum Method:
        SEARCH
        MATCH
        FIND_ALL

    ctypedef struct Pattern:
        const int32_t* program
        int32_t entry
        int32_t openings
        bint is_anchored
        Method method
        void* source
        int (*ask_python)(void*, const Char*, size_t, Spans*) except -1 nogil

    int pattern_find(const Pattern*, const Char* text, size_t length, Spans* found)
    int spans_append(Spans* spans, size_t start, size_t end)

    ctypedef struct Text:
        const void* data
        size_t length
        int char_size

    enum:
        MAX_TEXT_CHARS

    ctypedef struct Chars:
        Char* items
        size_t size
        Memory memory

    int chars_append(Chars* chars, Text text)

    ctypedef struct Rules:
        Pattern prefix
        Pattern suffix
        Pattern infix
        Pattern token
        Pattern url
        int form
        int (*respell)(Char, int, Chars*) except -1 nogil
        int (*normalize)(const Char*, size_t, int, Chars*) except -1 nogil

    ctypedef struct Token:
        uint32_t start
        uint32_t end

    ctypedef struct Tokens:
        Token* items
        size_t size

    ctypedef struct Tokenizer:
        const Rules* rules
        Tokens tokens

    int rules_add_special(Rules*, Text text, const uint32_t* lengths, size_t count)
    int rules_add_phrase(Rules* rules, Tokenizer* scratch, Text text, bint always)
    void rules_free(Rules* rules)

    ctypedef struct Matrix:
        size_t inputs
        size_t outputs
        const float* floats
        const int8_t* codes
        const int32_t* offsets
        const float* scales
        const float* bias
        bint gives_shorts

    ctypedef struct Table:
        size_t rows
        size_t width
        size_t stride
        const float* floats
        const int8_t* codes

    ctypedef enum Activation:
        IDENTITY
        RELU
        TANH
        SIGMOID

    ctypedef enum Keeping:
        KEEP_ALL
        KEEP_MAX
        KEEP_SUM

    enum:
        INT8_BLOCK

    ctypedef struct Bank:
        pass

    ctypedef struct Convolution:
        const Bank* banks
        size_t bank_count
        const float* bias
        Activation activation

    ctypedef struct Direction:
        Matrix recurrent
        size_t source
        size_t target
        bint is_backward

    ctypedef struct Kernels:
        const char* name
        void (*multiply)(
            const Matrix*, const float*, size_t, size_t, float*, void*
        ) noexcept nogil

    enum: MAX_KERNEL_SETS
    size_t find_kernels(const Kernels** found)

    ctypedef struct Index:
        const uint32_t* starts
        int shift

    ctypedef struct Vectors:
        Index index
        const uint64_t* keys
        const uint32_t* rows
        Table table
        float scale
        bint is_normalized
        bint by_lower

    ctypedef struct Embedding:
        size_t width
        const float* bias
        const float* bag_weights
        Table table
        const uint32_t* ngram_sizes
        size_t ngram_size_count
        bint has_pairs
        bint has_vectors
        Vectors vectors

    ctypedef struct Layer:
        Matrix input
        size_t width
        size_t direction_count
        Direction directions[2]
        Convolution convolution
        bint is_residual

    ctypedef struct Dense:
        Matrix matrix
        Activation activation

    ctypedef struct Network:
        Embedding embedding
        const Layer* layers
        const Dense* head
        size_t layer_count
        size_t head_count
        Keeping pooling
        size_t state_width
        size_t output_width
        size_t scratch_size

    ctypedef struct SparseWeight:
        pass

    ctypedef struct NgramBlock:
        Index index
        const char* records
        size_t record_size
        Table weights
        const float* scales
        const uint32_t* starts
        const SparseWeight* sparse

    ctypedef struct VectorBlock:
        Vectors vectors
        const float* idf
        Matrix weights
        const float* scales

    ctypedef struct Ngrams:
        NgramBlock words
        NgramBlock chars
        VectorBlock vectors
        const float* bias
        size_t labels
        bint by_word
        bint has_vectors

    ctypedef struct Model:
        const Kernels* kernels
        Map symbols
        const Network* network
        const Ngrams* ngrams
        Py_ssize_t (*lower)(const Char*, size_t, Char*) except -1 nogil

    ctypedef struct Workspace:
        Tokenizer tokenizer

    ctypedef struct EarlyExit:
        float glance_weight
        float ngram_weight
        float ngram_share
        float margin
        const float* bias

    ctypedef struct Batch:
        const Text* inputs
        const uint32_t* word_counts
        size_t texts
        bint normalizes
        const EarlyExit* exit
        float* outputs
        float* scores

    int run_model(const Model* model, Workspace* workspace, Batch batch)
    int split_text(const Model* model, Workspace* workspace, Text text)
    void workspace_free(Workspace* workspace)


cdef extern from "trees.h" nogil:
    enum:
        JOINED_NODES

    ctypedef struct Cell:
        const Kernels* kernels
        Matrix matrix
        size_t width
        bint has_input_gate
        Keeping pooling

    ctypedef struct Forest:
        size_t roots
        size_t inner_count
        const int64_t* leaves
        const int64_t* inner

    ctypedef struct TreeStates:
        float* h
        float* c
        float* pooled
        float* gates
        void* scratch

    ctypedef struct Bounds:
        pass

    void run_treelstm(const Cell*, const Forest*, const float* products, TreeStates)
    bint find_depths(
        int64_t size, Bounds* phrases, size_t count, int64_t* stack, int64_t* depths
    )
    void score_spans(
        const Kernels* kernels,
        const float* edges,
        const float* sizes,
        size_t size_count,
        const float* weights,
        size_t width,
        size_t length,
        float* scores,
    )
    void mark_best_tree(
        const float* scores, size_t length, float* totals, uint8_t* is_chosen
    )
