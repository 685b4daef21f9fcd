/* Allocation that ends the process when memory runs out. It is for sizes that a stated limit has
 * already bounded; anything large, and all of libzebind, checks malloc instead. */
#pragma once

#include "base/macro.h"

void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *memory, size_t count, size_t size);
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1);

#define XNEW(type) ((type *)xcalloc(1, sizeof(type)))
#define XNEW_ARRAY(type, count) ((type *)xcalloc(count, sizeof(type)))

/* Adds a zeroed element to an array that only ever grows by this, and returns its address. */
#define XAPPEND(array, count)                                        \
    ({                                                               \
        (array) = xgrow(array, count, sizeof(__typeof__(*(array)))); \
        &(array)[(count)++];                                         \
    })

void *xgrow(void *array, size_t count, size_t size);
