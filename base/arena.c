#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum {
    FIRST_BLOCK_BYTES = 8 * KIB,
    LARGEST_SHARED_BLOCK_BYTES = 1 * MIB,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) uint8_t bytes[];
};

static void use_block(struct arena *arena, struct arena_block *block)
{
    arena->blocks = block;
    arena->next = block->bytes;
    arena->end = block->bytes + block->size;
}

/* A block's room is a multiple of the alignment, so what fits in it also fits with its padding. */
void arena_reserve(struct arena *arena, size_t size)
{
    size = align_up(size, alignof(max_align_t));

    struct arena_block *block = xreallocarray(NULL, 1, sizeof *block + size);

    *block = (struct arena_block){.older = arena->blocks, .size = size};
    use_block(arena, block);
}

void arena_grow(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        abort();

    const size_t usual = CLAMP(arena->used_bytes, FIRST_BLOCK_BYTES, LARGEST_SHARED_BLOCK_BYTES);
    arena_reserve(arena, MAX(size, usual));
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total;

    if (__builtin_mul_overflow(count, size, &total))
        abort();
    return memset(arena_alloc_uninitialized(arena, total), 0, total);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc_uninitialized(arena, length + 1);

    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_alloc_uninitialized(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *block = arena->blocks;

    while (block && (block->older || block->size > FIRST_BLOCK_BYTES)) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
    *arena = (struct arena){0};
    if (block)
        use_block(arena, block);
}

void arena_finish(struct arena *arena)
{
    arena_reset(arena);
    free(arena->blocks);
    *arena = (struct arena){0};
}
