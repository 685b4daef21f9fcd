#include "zebin/payload.h"

#include <string.h>

static const struct {
    const char *name;
    enum payload_subject subject;
    uint32_t size;
} kinds[] = {
#define X(kind, name, subject, size) [PAYLOAD_##kind] = {name, SUBJECT_##subject, size},
    PAYLOAD_KINDS(X)
#undef X
};

static const struct {
    const char *name;
    enum payload_kind kind;
} other_spellings[] = {
    {"image_mip_levels", PAYLOAD_IMAGE_MIP_LEVELS},
    {"flat_image_base_offset", PAYLOAD_FLAT_IMAGE_BASE},
};

const char *const payload_addressing_names[] = {
    [ADDRESSING_STATELESS] = "stateless",
    [ADDRESSING_STATEFUL] = "stateful",
    [ADDRESSING_BINDLESS] = "bindless",
    [ADDRESSING_SLM] = "slm",
};

bool payload_kind_by_name(const char *name, enum payload_kind *kind)
{
    for (*kind = 0; *kind < PAYLOAD_KIND_COUNT; ++*kind)
        if (strcmp(kinds[*kind].name, name) == 0)
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(other_spellings); i++) {
        *kind = other_spellings[i].kind;
        if (strcmp(other_spellings[i].name, name) == 0)
            return true;
    }
    return false;
}

const char *payload_kind_name(enum payload_kind kind)
{
    return kinds[kind].name;
}

enum payload_subject payload_kind_subject(enum payload_kind kind)
{
    return kinds[kind].subject;
}

uint32_t payload_kind_size(enum payload_kind kind)
{
    return kinds[kind].size;
}

const char *payload_addressing_name(enum payload_addressing addressing)
{
    return payload_addressing_names[addressing] ?: "";
}
