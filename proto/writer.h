/* JSON written straight into a buffer, with no tree. It never exits: when memory runs out,
 * `failed` is set and stays set. A zeroed writer is an empty one. */
#pragma once

#include "base/macro.h"

struct writer {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
};

void writer_finish(struct writer *writer);

/* Adds bytes as they are. */
void writer_raw(struct writer *writer, const char *bytes, size_t length);

/* In these, `key` needs no escaping, and is NULL in an array or at the top. Commas are supplied. */
void writer_begin_object(struct writer *writer, const char *key);
void writer_end_object(struct writer *writer);
void writer_begin_array(struct writer *writer, const char *key);
void writer_end_array(struct writer *writer);
void writer_bool(struct writer *writer, const char *key, bool value);
void writer_integer(struct writer *writer, const char *key, int64_t value);
void writer_integers(struct writer *writer, const char *key, const uint64_t *values, size_t count);
void writer_base64(struct writer *writer, const char *key, const void *bytes, size_t size);

/* Invalid UTF-8, and NUL, which many JSON readers refuse, become U+FFFD. */
void writer_text(struct writer *writer, const char *key, const char *text, size_t length);
void writer_string(struct writer *writer, const char *key, const char *string);

/* About what valid text becomes. */
size_t writer_text_bytes(const char *text, size_t length);

/* The most that one byte of text can become. */
enum {
    WRITER_MAX_EXPANSION = sizeof "\\u0001" - 1
};
