/* Many small allocations that end together. A zeroed arena is an empty one. Like base/alloc.h, it
 * is for sizes that a limit has already bounded. */
#pragma once

#include <stdalign.h>

#include "base/macro.h"

struct arena {
    struct arena_block *blocks;
    uint8_t *next, *end;
    size_t used_bytes;
};

/* Starts a block of just this size, where the usual first one would be wasteful. */
void arena_reserve(struct arena *arena, size_t size);

/* Starts a block of at least this size. */
void arena_grow(struct arena *arena, size_t size);

/* The memory is aligned for any type. Inline, since jansson asks for each value it parses. */
static inline void *arena_alloc_uninitialized(struct arena *arena, size_t size)
{
    if (UNLIKELY(!arena->blocks || size > (size_t)(arena->end - arena->next)))
        arena_grow(arena, size);

    void *memory = arena->next;
    size = align_up(size, alignof(max_align_t));
    arena->next += size;
    arena->used_bytes += size;
    return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* With the room that is left in its latest block. */
static inline size_t arena_held_bytes(const struct arena *arena)
{
    return arena->used_bytes + (arena->end - arena->next);
}

/* Ends all allocations, and keeps the first block for the next ones. */
void arena_reset(struct arena *arena);
void arena_finish(struct arena *arena);
