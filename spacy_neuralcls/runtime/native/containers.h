/* A growing array and a hash map. Whatever allocates returns -1 on failure. */
#ifndef NCLS_CONTAINERS_H
#define NCLS_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "compiler.h"

#define CHECK(call)     \
    do {                \
        if ((call) < 0) \
            return -1;  \
    } while (0)

typedef struct {
    void *block, *start;
    size_t capacity;
} Memory;

/* Returns the items' new address, which is aligned to a cache line, or NULL. */
void *memory_grow(Memory *memory, size_t items, size_t item_size);
void memory_free(Memory *memory);

/* A zeroed array is an empty one. */
#define ARRAY(Item)    \
    struct {           \
        Item *items;   \
        size_t size;   \
        Memory memory; \
    }
#define RESERVE(array, count)                                                   \
    ((size_t)(count) < (array).memory.capacity ||                               \
             ((array).items =                                                   \
                  memory_grow(&(array).memory, (count), sizeof *(array).items)) \
         ? 0                                                                    \
         : -1)
#define APPEND(array, ...)                         \
    do {                                           \
        CHECK(RESERVE(array, (array).size + 1));   \
        (array).items[(array).size] = __VA_ARGS__; \
        (array).size++;                            \
    } while (0)

typedef uint32_t Char;
typedef struct {
    uint32_t start, end;
} Span;
typedef ARRAY(Char) Chars;
typedef ARRAY(Span) Spans;
typedef ARRAY(uint32_t) Integers;
typedef ARRAY(float) Numbers;

/* Keys are well-mixed hashes. The key 0 marks a free slot. */
typedef struct {
    uint64_t key;
    uint32_t first, count;
} Entry;

/* A zeroed map is an empty one. */
typedef struct {
    Entry *entries;
    size_t size, slots;
    Memory memory;
} Map;

int map_set(Map *map, Entry entry);
void map_clear(Map *map);
void map_free(Map *map);

static inline void map_prefetch(const Map *map, uint64_t key) {
    if (map->slots)
        PREFETCH(&map->entries[key >> 32 & (map->slots - 1)]);
}

static inline const Entry *map_find(const Map *map, uint64_t key) {
    if (!map->slots)
        return NULL;
    for (size_t slot = key >> 32;; slot++) {
        const Entry *entry = &map->entries[slot & (map->slots - 1)];
        if (!entry->key)
            return NULL;
        if (entry->key == key)
            return entry;
    }
}

/* Extends a key by one value. No file depends on this hash. */
static inline uint64_t extend_key(uint64_t key, uint64_t value) {
    return (((key << 27 | key >> 37) ^ value) + 1) * 0x9E3779B97F4A7C15u;
}

static inline uint64_t chars_key(const Char *chars, size_t length) {
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = extend_key(key, chars[i]);
    return key | 1;
}

#endif
