/* What a client hands us: one zebin, or an ocloc archive of several, each for some products. */
#pragma once

#include "base/error.h"
#include "hw/product.h"

#define ZEBIN_MAX_BYTES (256 * MIB)
#define ZEBIN_MAX_ARCHIVE_ENTRIES 512
#define ZEBIN_TARGET_NAME_SIZE 48

struct zebin_member {
    char name[32]; /* in the archive, printable; empty for a lone zebin */
    const uint8_t *bytes;
    size_t size;
    struct hw_code_target target;
};

/* A lone zebin is an archive of one. There is always at least one member. */
struct zebin_archive {
    struct zebin_member *members;
    size_t member_count;
};

/* Finds the members and their targets. Source, SPIR-V and the like are refused, with the command
 * that would make a zebin. The bytes are borrowed, and must not change while they are in use. */
bool zebin_archive_open(struct zebin_archive *archive, const void *bytes, size_t size,
                        struct error *error);

/* A zeroed archive may be closed too. */
void zebin_archive_close(struct zebin_archive *archive);

static inline void zebin_archive_close_at_exit(struct zebin_archive *archive)
{
    zebin_archive_close(archive);
}

/* The member that suits the product best, or NULL if none runs on it. */
const struct zebin_member *zebin_archive_pick(const struct zebin_archive *archive,
                                              const struct hw_product *product);

/* Says why nothing was picked. With a product, that is an InvalidZebin that has both names and the
 * command to compile; with NULL, a NoSuchDevice that lists what the archive is for. */
void zebin_archive_refuse(const struct zebin_archive *archive, const struct hw_product *product,
                          struct error *error);

/* The first product that a target runs on; NULL for one that we do not know. */
const struct hw_product *zebin_target_product(const struct hw_code_target *target);

/* "tgllp", or the numbers for a product that we do not know. */
void zebin_target_name(const struct hw_code_target *target, char name[ZEBIN_TARGET_NAME_SIZE]);
