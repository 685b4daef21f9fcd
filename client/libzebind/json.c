/* SPDX-License-Identifier: MIT */
#include "libzebind/json.h"

#include "proto/writer.h"

static int add_text(const char *text, size_t length, void *writer)
{
    writer_raw(writer, text, length);
    return 0;
}

char *text_from_json(const json_t *value)
{
    struct writer writer = {0};
    bool dumped = json_dump_callback(value, add_text, &writer, JSON_COMPACT) == 0;

    writer_raw(&writer, "", 1);
    if (!dumped || writer.failed) {
        writer_finish(&writer);
        return NULL;
    }
    /* Many short calls may be waiting to be sent, so give back the room to grow. */
    return realloc(writer.bytes, writer.length) ?: writer.bytes;
}

json_t *object_copy(json_t *object)
{
    json_auto_t *copy = json_object();

    return json_object_update(copy, object) == 0 ? TAKE_POINTER(copy) : NULL;
}
