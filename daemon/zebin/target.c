/* Which products a zebin runs on. */
#include <stdio.h>
#include <string.h>

#include "zebin/archive.h"

#define TARGET_LIST_SIZE 256

const struct hw_product *zebin_target_product(const struct hw_code_target *target)
{
    const struct hw_product *best = NULL;
    enum hw_match best_match = HW_MATCH_NONE;

    for (size_t i = 0; i < hw_product_count; i++) {
        enum hw_match match = hw_product_match(&hw_products[i], *target);

        if (match > best_match) {
            best = &hw_products[i];
            best_match = match;
        }
    }
    return best;
}

void zebin_target_name(const struct hw_code_target *target, char name[ZEBIN_TARGET_NAME_SIZE])
{
    const struct hw_product *product = zebin_target_product(target);
    uint32_t version = target->ip_version;

    if (product)
        snprintf(name, ZEBIN_TARGET_NAME_SIZE, "%s", product->target);
    else if (version)
        snprintf(name, ZEBIN_TARGET_NAME_SIZE, "%u.%u.%u", HW_IP_ARCHITECTURE(version),
                 HW_IP_RELEASE(version), HW_IP_REVISION(version));
    else if (target->product_family)
        snprintf(name, ZEBIN_TARGET_NAME_SIZE, "product family %u", target->product_family);
    else
        snprintf(name, ZEBIN_TARGET_NAME_SIZE, "core family %u", target->core_family);
}

/* Code for an early stepping has workarounds that a shipped part does not need. */
static unsigned suitability(const struct zebin_member *member, const struct hw_product *product)
{
    enum hw_match match = hw_product_match(product, member->target);

    return match ? 2 * match + (member->target.ip_version == product->ip_version) : 0;
}

const struct zebin_member *zebin_archive_pick(const struct zebin_archive *archive,
                                              const struct hw_product *product)
{
    const struct zebin_member *best = NULL;
    unsigned best_score = 1;

    /* ocloc lists steppings oldest first, so the last of equals wins. */
    for (size_t i = 0; i < archive->member_count; i++) {
        unsigned score = suitability(&archive->members[i], product);

        if (score >= best_score) {
            best = &archive->members[i];
            best_score = score;
        }
    }
    return best;
}

static void list_targets(const struct zebin_archive *archive, char list[TARGET_LIST_SIZE])
{
    char name[ZEBIN_TARGET_NAME_SIZE], previous[ZEBIN_TARGET_NAME_SIZE] = "";
    size_t length = 0;

    list[0] = '\0';
    for (size_t i = 0; i < archive->member_count && length < TARGET_LIST_SIZE; i++) {
        zebin_target_name(&archive->members[i].target, name);
        if (strcmp(name, previous) != 0)
            length +=
                snprintf(list + length, TARGET_LIST_SIZE - length, "%s%s", i ? ", " : "", name);
        memcpy(previous, name, sizeof name);
    }
}

void zebin_archive_refuse(const struct zebin_archive *archive, const struct hw_product *product,
                          struct error *error)
{
    char targets[TARGET_LIST_SIZE];

    list_targets(archive, targets);
    if (product)
        error_set(error, ERROR_INVALID_ZEBIN, NULL,
                  "the zebin is for %s, but the device is %s (%s); make one with "
                  "'zebinctl compile --device %s'",
                  targets, product->target, product->name, product->target);
    else
        error_set(error, ERROR_NO_SUCH_DEVICE, NULL,
                  "the zebin is for %s, and no device here can run it", targets);
}
