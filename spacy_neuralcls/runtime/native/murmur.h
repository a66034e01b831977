/* MurmurHash64A with the seed 1, by which spaCy knows a string. */
#ifndef NCLS_MURMUR_H
#define NCLS_MURMUR_H

#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The compiled engine needs a little-endian processor."
#endif

#define MURMUR_FACTOR 0xC6A4A7935BD1E995u
/* So many bytes must be readable after the end of a string. */
enum { MURMUR_PADDING = 8 };

/* The hash of `bytes`, after the byte `mark` unless that is 0. */
static inline uint64_t murmur(uint8_t mark, const uint8_t *bytes, size_t length) {
    uint64_t block;
    memcpy(&block, bytes, sizeof block);
    if (mark) {
        block = block << 8 | mark;
        length++;
    }
    uint64_t hash = 1 ^ length * MURMUR_FACTOR;
    for (size_t next = mark ? 7 : 8; length >= 8; length -= 8, next += 8) {
        block *= MURMUR_FACTOR;
        block ^= block >> 47;
        hash = (hash ^ block * MURMUR_FACTOR) * MURMUR_FACTOR;
        memcpy(&block, bytes + next, sizeof block);
    }
    if (length)
        hash = (hash ^ (block & (((uint64_t)1 << 8 * length) - 1))) * MURMUR_FACTOR;
    hash = (hash ^ hash >> 47) * MURMUR_FACTOR;
    return hash ^ hash >> 47;
}

#endif
