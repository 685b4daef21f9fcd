/* SPDX-License-Identifier: MIT */
#include "compiler/request.h"

#include <string.h>

#include "compiler/ocloc.h"
#include "proto/code.h"
#include "proto/schema_table.h"

#define IDENTIFIER_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool check_build(const void *object, struct error *error)
{
    const struct build_request *request = object;

    if (request->options && strlen(request->options) > OCLOC_MAX_OPTIONS_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "options", "the options are longer than %d bytes",
                    OCLOC_MAX_OPTIONS_BYTES);
    if (request->name && strlen(request->name) >= PATH_MAX)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "name-length", "the name is longer than %d bytes",
                    PATH_MAX - 1);
    for (size_t i = 0; i < request->extensions.count; i++) {
        const char *name = request->extensions.items[i];

        if (name[strspn(name, IDENTIFIER_CHARACTERS)] || strlen(name) > CODE_MAX_EXTENSION_BYTES)
            return FAIL(error, ERROR_INVALID_JOB, "extensions",
                        "an extension's name has up to %d letters, digits and underscores",
                        CODE_MAX_EXTENSION_BYTES);
    }
    return true;
}

static bool check_provide(const void *object, struct error *error)
{
    const struct provide_request *request = object;

    if (request->file.given && request->directory)
        return FAIL(error, ERROR_INVALID_JOB, "directory", "a path is a file or a directory");
    return true;
}

/* clang-format off */

#define TYPE struct constant_request
static const struct schema constant_schema = SCHEMA(NULL,
    REQUIRED("id",    id,    A(COUNT)),
    REQUIRED("value", value, A(INTEGER)));
#undef TYPE

#define TYPE struct build_request
const struct schema compile_schema = SCHEMA(check_build,
    REQUIRED("code",      code,      A(COUNT)),
    REQUIRED("output",    output,    A(COUNT)),
    OPTIONAL("name",      name,      A(STRING)),
    OPTIONAL("options",   options,   A(STRING)),
    OPTIONAL("constants", constants, LIST(OBJECT(constant_schema), CODE_MAX_CONSTANTS)),
    OPTIONAL("extensions", extensions, LIST(A(NAME), CODE_MAX_EXTENSIONS)),
    OPTIONAL("object",    object,    A(BOOL)));

const struct schema link_schema = SCHEMA(check_build,
    REQUIRED("objects", objects, LIST(A(COUNT), CODE_MAX_LINKED)),
    REQUIRED("output",  output,  A(COUNT)),
    OPTIONAL("options", options, A(STRING)));
#undef TYPE

#define TYPE struct provide_request
const struct schema provide_schema = SCHEMA(check_provide,
    OPTIONAL("file",      file,      A(COUNT)),
    OPTIONAL("directory", directory, A(BOOL)));
#undef TYPE

/* clang-format on */
