/* SPDX-License-Identifier: MIT */
#include "core/share.h"

#include <emmintrin.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"

static bool refuse_mirror(const struct share *share, struct error *error)
{
    return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                "cannot copy a shared buffer of %" PRIu64 " bytes: %s", share->size,
                strerror(errno));
}

/* It starts as zeros, as the mirror does. */
static uint8_t *new_snapshot(const struct share *share, struct error *error)
{
    struct tenant *tenant = share->context->tenant;

    if (!tenant_charge(tenant, share->size, error))
        return NULL;

    uint8_t *snapshot = calloc(1, share->size);
    if (!snapshot) {
        refuse_mirror(share, error);
        tenant_refund(tenant, share->size);
    }
    return snapshot;
}

static void free_snapshot(const struct share *share, uint8_t *snapshot)
{
    if (snapshot)
        tenant_refund(share->context->tenant, share->size);
    free(snapshot);
}

static bool map_host(struct share *share, const struct share_request *range, struct error *error)
{
    uint64_t lead = range->offset % (uint64_t)getpagesize();
    uint8_t *map = mmap(NULL, lead + range->size, PROT_READ | PROT_WRITE, MAP_SHARED, range->fd,
                        (off_t)(range->offset - lead));

    if (map == MAP_FAILED)
        return refuse_mirror(share, error);
    share->own_mapping = (struct gpu_span){.map = map, .size = lead + range->size};
    share->host = map + lead;
    return true;
}

struct share *share_new(struct context *context, struct device_memory *backing,
                        const struct share_request *range, bool must_stay_in_place,
                        struct error *error)
{
    CLEANUP(share_free) struct share *share = XNEW(struct share);

    share->context = context;
    share->backing = backing;
    share->size = range->size;
    share->must_stay_in_place = must_stay_in_place;
    if (range->image)
        share->image = *range->image;

    if (backing->is_import) {
        share->host = backing->span.map;
        share->lacks_atomics = backing->lacks_atomics && !range->no_atomics;
        if (share->lacks_atomics)
            LIST_INSERT_HEAD(&context->lacking_atomics, share, link);
        return TAKE_POINTER(share);
    }
    if (!map_host(share, range, error) || !(share->snapshot = new_snapshot(share, error)))
        return NULL;
    LIST_INSERT_HEAD(&context->mirrors, share, link);
    return TAKE_POINTER(share);
}

void share_free(struct share *share)
{
    if (share->snapshot || share->lacks_atomics)
        LIST_REMOVE(share, link);
    if (share->own_mapping.map)
        munmap(share->own_mapping.map, share->own_mapping.size);
    free_snapshot(share, share->snapshot);
    free(share);
}

static bool turn_into_mirror(struct share *share, struct error *error)
{
    uint8_t *snapshot = new_snapshot(share, error);

    if (!snapshot || !device_replace_import(share->context->device, share->backing, error)) {
        free_snapshot(share, snapshot);
        return false;
    }
    share->snapshot = snapshot;
    LIST_REMOVE(share, link);
    LIST_INSERT_HEAD(&share->context->mirrors, share, link);
    return true;
}

bool shares_allow_atomics(struct context *context, struct error *error)
{
    struct share *share;

    LIST_FOREACH(share, &context->lacking_atomics, link) {
        if (share->must_stay_in_place)
            return FAIL(error, ERROR_UNSUPPORTED, "shared-atomics",
                        "%s cannot run a kernel with global atomics while there is a shared buffer "
                        "at a chosen address",
                        context->device->name);
    }
    while ((share = LIST_FIRST(&context->lacking_atomics))) {
        if (!turn_into_mirror(share, error))
            return false;
    }
    return true;
}

static void copy_changes(uint8_t *to, const uint8_t *from, uint8_t *snapshot, size_t size)
{
    size_t at = 0;

    for (; size - at >= sizeof(__m128i); at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(from + at));
        __m128i same = _mm_cmpeq_epi8(bytes, _mm_loadu_si128((const __m128i *)(snapshot + at)));
        __m128i changed = _mm_cmpeq_epi8(same, _mm_setzero_si128());

        if (_mm_movemask_epi8(changed)) {
            _mm_maskmoveu_si128(bytes, changed, (char *)to + at);
            _mm_storeu_si128((__m128i *)(snapshot + at), bytes);
        }
    }
    for (; at < size; at++) {
        uint8_t byte = from[at];

        if (byte != snapshot[at])
            to[at] = snapshot[at] = byte;
    }
}

static void copy_all_changes(struct context *context, bool to_mirror)
{
    struct share *share;

    LIST_FOREACH(share, &context->mirrors, link) {
        const struct storage storage = device_storage(share->backing->span, &share->image);

        for (uint64_t at = 0, length, place; at < share->size; at += length) {
            length = storage_locate(storage, at, share->size - at, &place);

            uint8_t *mirror = storage.span.map + place, *host = share->host + at;
            copy_changes(to_mirror ? mirror : host, to_mirror ? host : mirror, share->snapshot + at,
                         length);
        }
        /* Masked stores are not ordered with the submission or the reply that follows. */
        _mm_sfence();
    }
}

void shares_refresh_mirrors(struct context *context)
{
    copy_all_changes(context, true);
}

void shares_write_back(struct context *context)
{
    copy_all_changes(context, false);
}
