/* SPDX-License-Identifier: MIT */
#include "core/storage.h"

#include <string.h>

uint64_t storage_locate(struct storage storage, uint64_t offset, uint64_t size, uint64_t *place)
{
    *place = offset;
    if (!storage.padded)
        return size;

    uint64_t length = hw_image_locate(storage.padded, offset, place);
    return MIN(length, size);
}

void storage_write(struct storage storage, uint64_t offset, const uint8_t *bytes, uint64_t size)
{
    for (uint64_t done = 0, length, place; done < size; done += length) {
        length = storage_locate(storage, offset + done, size - done, &place);
        memcpy(storage.span.map + place, bytes + done, length);
    }
}

void storage_read(struct storage storage, uint64_t offset, uint8_t *bytes, uint64_t size)
{
    for (uint64_t done = 0, length, place; done < size; done += length) {
        length = storage_locate(storage, offset + done, size - done, &place);
        memcpy(bytes + done, storage.span.map + place, length);
    }
}
