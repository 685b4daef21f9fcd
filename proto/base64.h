/* RFC 4648's base64. */
#pragma once

#include "base/macro.h"

static inline size_t base64_encoded_length(size_t size)
{
    return (size + 2) / 3 * 4;
}

/* Writes base64_encoded_length(size) characters, with padding and no NUL. */
void base64_encode(char *out, const void *bytes, size_t size);

/* The size that `text` decodes to if it is valid. */
size_t base64_decoded_size(const char *text, size_t length);

/* Padding is optional; white space is not allowed. With a null `out`, this only checks. */
bool base64_decode(void *out, const char *text, size_t length);
