/* SPDX-License-Identifier: MIT */
#include "worker/mirror.h"

#include <emmintrin.h>
#include <inttypes.h>
#include <string.h>

bool buffer_is_mirrored(const struct buffer *buffer)
{
    if (!buffer->shared)
        return false;

    const struct device_memory *backing = buffer->memory->backing;
    return !backing->is_import || (backing->lacks_atomics && buffer->needs_atomics);
}

static bool allocate_snapshot(struct buffer *buffer, struct error *error)
{
    struct tenant *tenant = buffer->allocator->tenant;

    if (!tenant_charge(tenant, buffer->size, error))
        return false;
    buffer->snapshot = malloc(buffer->size);
    if (!buffer->snapshot) {
        tenant_refund(tenant, buffer->size);
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "no memory is left to copy the %" PRIu64 " bytes of shared buffer \"%s\"",
                    buffer->size, buffer->name);
    }
    buffer->host_charge += buffer->size;
    return true;
}

bool mirror_refresh(struct buffer *buffer, struct error *error)
{
    struct memory *memory = buffer->memory;

    if (!buffer->snapshot && !allocate_snapshot(buffer, error))
        return false;
    if (memory->backing->is_import) {
        if (!device_replace_import(memory->device, memory->backing, error))
            return false;
        memory->span = memory->backing->span;
    }
    memcpy(buffer->snapshot, buffer->host, buffer->size);
    storage_write(buffer_device_storage(buffer), 0, buffer->snapshot, buffer->size);
    return true;
}

static void write_changes(uint8_t *to, const uint8_t *now, const uint8_t *before, size_t size)
{
    size_t at = 0;

    for (; size - at >= sizeof(__m128i); at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(now + at));
        __m128i same = _mm_cmpeq_epi8(bytes, _mm_loadu_si128((const __m128i *)(before + at)));
        __m128i changed = _mm_cmpeq_epi8(same, _mm_setzero_si128());

        if (_mm_movemask_epi8(changed))
            _mm_maskmoveu_si128(bytes, changed, (char *)to + at);
    }
    for (; at < size; at++) {
        if (now[at] != before[at])
            to[at] = now[at];
    }
}

void mirror_write_back(const struct buffer *buffer)
{
    const struct storage mirror = buffer_device_storage(buffer);

    for (uint64_t at = 0, length, place; at < buffer->size; at += length) {
        length = storage_locate(mirror, at, buffer->size - at, &place);
        write_changes(buffer->host + at, mirror.span.map + place, buffer->snapshot + at, length);
    }
    /* Masked stores are not ordered with the reply that follows. */
    _mm_sfence();
}
