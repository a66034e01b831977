#include "containers.h"

#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, MIN_ITEMS = 64 };

void *memory_grow(Memory *memory, size_t items, size_t item_size) {
    if (items > SIZE_MAX / 4 / item_size)
        return NULL;
    size_t capacity = items + MIN_ITEMS;
    if (capacity < 2 * memory->capacity)
        capacity = 2 * memory->capacity;
    size_t bytes = capacity * item_size;
    size_t alignment = bytes < 2 * HUGE_PAGE ? CACHE_LINE : HUGE_PAGE;
    char *block = malloc(bytes + alignment);
    if (!block)
        return NULL;
    char *start = block + alignment - (uintptr_t)block % alignment;
#ifdef MADV_HUGEPAGE
    /* With small pages, a new word's page fault costs more than its products. */
    if (alignment == HUGE_PAGE)
        madvise(start, bytes, MADV_HUGEPAGE);
#endif
    if (memory->block)
        memcpy(start, memory->start, memory->capacity * item_size);
    free(memory->block);
    *memory = (Memory){block, start, capacity};
    return start;
}

void memory_free(Memory *memory) {
    free(memory->block);
    *memory = (Memory){0};
}

static void place(Map *map, Entry entry) {
    for (size_t slot = entry.key >> 32;; slot++) {
        Entry *found = &map->entries[slot & (map->slots - 1)];
        if (!found->key || found->key == entry.key) {
            map->size += !found->key;
            *found = entry;
            return;
        }
    }
}

int map_set(Map *map, Entry entry) {
    if (2 * map->size >= map->slots) {
        size_t slots = map->slots ? 4 * map->slots : 4 * MIN_ITEMS;
        Map larger = {calloc(slots, sizeof(Entry)), 0, slots};
        if (!larger.entries)
            return -1;
        for (size_t slot = 0; slot < map->slots; slot++)
            if (map->entries[slot].key)
                place(&larger, map->entries[slot]);
        free(map->entries);
        *map = larger;
    }
    place(map, entry);
    return 0;
}

void map_clear(Map *map) {
    if (map->slots)
        memset(map->entries, 0, map->slots * sizeof(Entry));
    map->size = 0;
}

void map_free(Map *map) {
    free(map->entries);
    *map = (Map){0};
}
