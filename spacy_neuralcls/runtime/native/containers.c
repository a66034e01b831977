#include "containers.h"

#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

enum { HUGE_PAGE = 2 << 20, MIN_SLOTS = 256 };
#ifdef __SANITIZE_ADDRESS__
/* Spare room would hide a small overrun. */
enum { CACHE_LINE = 16, SPARE_ITEMS = 1 };
#else
enum { CACHE_LINE = 64, SPARE_ITEMS = 64 };
#endif

void *memory_grow(Memory *memory, size_t items, size_t item_size) {
    if (items > SIZE_MAX / 4 / item_size)
        return NULL;
    size_t capacity = items + SPARE_ITEMS;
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
        size_t slots = map->slots ? 4 * map->slots : MIN_SLOTS;
        Map larger = {.slots = slots};
        if (!(larger.entries = memory_grow(&larger.memory, slots, sizeof(Entry))))
            return -1;
        map_clear(&larger);
        for (size_t slot = 0; slot < map->slots; slot++)
            if (map->entries[slot].key)
                place(&larger, map->entries[slot]);
        map_free(map);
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
    memory_free(&map->memory);
    *map = (Map){0};
}
