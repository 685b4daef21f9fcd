#include "zebin/archive.h"

#include <ar.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "zebin/format.h"
#include "zebin/object.h"

static bool add_member(struct zebin_archive *archive, struct zebin_member member,
                       struct error *error)
{
    CLEANUP(object_close) struct object object = {0};

    if (!object_open(&object, member.bytes, member.size, error))
        return false;
    member.target = object.target;
    if (!member.target.ip_version && !member.target.product_family && !member.target.core_family)
        return FAIL(error, ERROR_INVALID_ZEBIN, NULL,
                    "the zebin has no note that says which product it is for");
    *XAPPEND(archive->members, archive->member_count) = member;
    return true;
}

static bool parse_decimal(const char *digits, size_t width, uint64_t *value)
{
    size_t i = 0;

    for (*value = 0; i < width && digits[i] >= '0' && digits[i] <= '9'; i++)
        *value = *value * 10 + (digits[i] - '0');
    return i > 0 && (i == width || digits[i] == ' ');
}

static bool read_entry(const uint8_t *bytes, size_t size, size_t at, struct zebin_member *entry,
                       struct error *error)
{
    const struct ar_hdr *header = (const struct ar_hdr *)(bytes + at);
    uint64_t entry_size;

    if (!range_fits(at, sizeof *header, size) ||
        memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0 ||
        !parse_decimal(header->ar_size, sizeof header->ar_size, &entry_size) ||
        !range_fits(at + sizeof *header, entry_size, size))
        return FAIL(error, ERROR_INVALID_ZEBIN, NULL,
                    "the archive is damaged or cut short at byte %zu", at);

    size_t name_length = 0;
    while (name_length < sizeof header->ar_name && !strchr("/ ", header->ar_name[name_length]))
        name_length++;
    *entry = (struct zebin_member){.bytes = bytes + at + sizeof *header, .size = entry_size};
    text_escape(entry->name, sizeof entry->name, header->ar_name, name_length);
    return true;
}

/* ocloc aligns its members with these; a nameless entry is one of ar's own tables. */
static bool is_filler(const struct zebin_member *entry)
{
    return !*entry->name || strncmp(entry->name, "pad_", strlen("pad_")) == 0;
}

static bool read_archive(struct zebin_archive *archive, const uint8_t *bytes, size_t size,
                         struct error *error)
{
    struct zebin_member entry, other = {0};
    size_t entries = 0;

    for (size_t at = SARMAG; at < size; at = align_up(entry.bytes + entry.size - bytes, 2)) {
        if (!read_entry(bytes, size, at, &entry, error))
            return false;
        if (++entries > ZEBIN_MAX_ARCHIVE_ENTRIES)
            return FAIL(error, ERROR_LIMIT_EXCEEDED, "archive-entries",
                        "the archive has more than %d entries", ZEBIN_MAX_ARCHIVE_ENTRIES);
        if (!is_zebin(entry.bytes, entry.size)) {
            if (!other.bytes && !is_filler(&entry))
                other = entry;
        } else if (!add_member(archive, entry, error)) {
            error_add_context(error, "archive member %s", entry.name);
            return false;
        }
    }
    if (archive->member_count)
        return true;
    if (!other.bytes)
        return FAIL(error, ERROR_INVALID_ZEBIN, NULL, "the archive is empty");
    refuse_other_format(other.bytes, other.size, error);
    error_add_context(error, "archive member %s", other.name);
    return false;
}

static bool find_members(struct zebin_archive *archive, const uint8_t *bytes, size_t size,
                         struct error *error)
{
    if (size > ZEBIN_MAX_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "zebin-size",
                    "the zebin has %zu bytes; the limit is %" PRIu64, size, ZEBIN_MAX_BYTES);
    if (size >= SARMAG && memcmp(bytes, ARMAG, SARMAG) == 0)
        return read_archive(archive, bytes, size, error);
    if (is_zebin(bytes, size))
        return add_member(archive, (struct zebin_member){.bytes = bytes, .size = size}, error);
    refuse_other_format(bytes, size, error);
    return false;
}

bool zebin_archive_open(struct zebin_archive *archive, const void *bytes, size_t size,
                        struct error *error)
{
    *archive = (struct zebin_archive){0};
    if (find_members(archive, bytes, size, error))
        return true;
    zebin_archive_close(archive);
    return false;
}

void zebin_archive_close(struct zebin_archive *archive)
{
    free(archive->members);
    *archive = (struct zebin_archive){0};
}
