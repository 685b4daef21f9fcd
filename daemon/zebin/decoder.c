#include "zebin/decoder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define MESSAGE_SIZE 384
#define ESCAPED_BYTE_LENGTH 4

#define FORMAT_MESSAGE(message, format)                         \
    do {                                                        \
        va_list arguments;                                      \
        va_start(arguments, format);                            \
        vsnprintf(message, sizeof(message), format, arguments); \
        va_end(arguments);                                      \
    } while (0)

static bool is_plain_ascii(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] < ' ' || text[i] > '~')
            return false;
    return true;
}

const char *decoder_keep(struct decoder *decoder, const char *text, size_t length)
{
    length = MIN(length, DECODER_MAX_KEPT_BYTES);
    if (is_plain_ascii(text, length))
        return arena_strndup(&decoder->program->arena, text, length);

    char escaped[ESCAPED_BYTE_LENGTH * DECODER_MAX_KEPT_BYTES + 1];
    text_escape(escaped, sizeof escaped, text, length);
    return arena_strndup(&decoder->program->arena, escaped, strlen(escaped));
}

struct program_kernel *decoder_find_kernel(struct decoder *decoder, const char *name)
{
    const struct program_kernel *found = program_lookup_kernel(decoder->program, name);

    return found ? &decoder->kernels[found - decoder->kernels] : NULL;
}

bool decoder_invalid(struct decoder *decoder, const struct tree_node *node, const char *format, ...)
{
    char message[MESSAGE_SIZE];

    FORMAT_MESSAGE(message, format);
    return FAIL(decoder->error, ERROR_INVALID_ZEBIN, NULL, ".ze_info, line %u: %s", node->line,
                message);
}

bool decoder_over_limit(struct decoder *decoder, const char *limit, uint64_t most, const char *what)
{
    return FAIL(decoder->error, ERROR_LIMIT_EXCEEDED, limit,
                "the zebin has more than %" PRIu64 " %s", most, what);
}

bool decoder_reserve(struct decoder *decoder, uint64_t bytes)
{
    decoder->reserved_bytes += bytes;
    return expense_raise(decoder->expense,
                         decoder->reserved_bytes + arena_held_bytes(&decoder->program->arena),
                         decoder->error);
}

bool decoder_check_budget(struct decoder *decoder)
{
    if (decoder->program->arena.used_bytes > PROGRAM_MAX_DECODED_BYTES)
        return decoder_over_limit(decoder, "decoded-size", PROGRAM_MAX_DECODED_BYTES,
                                  "bytes of kernels and symbols, once decoded");
    return decoder_reserve(decoder, 0);
}

void decoder_refuse(struct decoder *decoder, struct program_kernel *kernel, const char *feature,
                    const char *format, ...)
{
    char message[MESSAGE_SIZE];

    if (kernel->unsupported_feature)
        return;
    FORMAT_MESSAGE(message, format);
    kernel->unsupported_feature = decoder_keep(decoder, feature, strlen(feature));
    kernel->unsupported_reason = decoder_keep(decoder, message, strlen(message));
}

bool decoder_cannot_run(struct decoder *decoder, const struct tree_node *node, const char *format,
                        ...)
{
    char message[MESSAGE_SIZE];

    FORMAT_MESSAGE(message, format);
    decoder_refuse(decoder, decoder->kernel, "metadata",
                   "cannot be run as line %u of its .ze_info has it: %s", node->line, message);
    return true;
}

void decoder_refuse_feature(struct decoder *decoder, enum refusal refusal, const char *evidence)
{
    decoder_refuse(decoder, decoder->kernel, refusal_feature(refusal), "uses %s (%.96s)",
                   refusal_reason(refusal), evidence);
}

bool decoder_unknown(struct decoder *decoder, const char *what, const char *name)
{
    char reason[MESSAGE_SIZE];

    snprintf(reason, sizeof reason,
             "has the unknown %s '%.96s' in its .ze_info, which could change how it must be run",
             what, name);
    if (!decoder->kernel)
        return FAIL(decoder->error, ERROR_UNSUPPORTED, name, "the zebin %s", reason);

    decoder_refuse(decoder, decoder->kernel, name, "%s", reason);
    decoder->kernel_has_unknown = true;
    return true;
}

void decoder_hint(struct decoder *decoder, const char *code, const char *format, ...)
{
    struct program *program = decoder->program;
    char message[MESSAGE_SIZE];

    if (program->hint_count == PROGRAM_MAX_HINTS)
        return;
    FORMAT_MESSAGE(message, format);
    for (size_t i = 0; i < program->hint_count; i++)
        if (strcmp(decoder->hints[i].message, message) == 0)
            return;

    if (!decoder->hints)
        program->hints = decoder->hints =
            ARENA_NEW(&program->arena, struct hint, PROGRAM_MAX_HINTS);
    decoder->hints[program->hint_count++] = (struct hint){
        .code = code,
        .message = decoder_keep(decoder, message, strlen(message)),
    };
}
