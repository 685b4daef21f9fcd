/* SPDX-License-Identifier: MIT */
#include "libzebind/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "libzebind/descriptor.h"

/* Change this with the layout of an entry or of its record. */
#define FORMAT "zebind-1"

enum {
    MAX_CACHE_BYTES = 512 * MIB,
    MAX_ENTRIES = 4096,
    MAX_ENTRY_BYTES = MAX_CACHE_BYTES / 2,
    NAME_DIGITS = 32,
    MAX_NAME_BYTES = NAME_DIGITS + sizeof ".XXXXXX",
};

/* The three parts follow, and then the hash of all before it. */
struct entry_head {
    char format[8];
    struct cache_key key;
    uint64_t result_bytes, log_bytes, record_bytes;
};

void cache_key_add(struct cache_key *key, const void *bytes, size_t size)
{
    const XXH128_hash_t both[] = {key->hash, XXH3_128bits(bytes, size)};

    key->hash = XXH3_128bits(both, sizeof both);
}

void cache_key_add_text(struct cache_key *key, const char *text)
{
    cache_key_add(key, text, text ? strlen(text) : 0);
}

/* As the XDG Base Directory Specification has it, a relative path counts as none. */
static bool find_entry(struct cache_key key, char path[PATH_MAX])
{
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    const bool in_home = !caches || caches[0] != '/';

    if (in_home && (!home || home[0] != '/'))
        return false;
    return snprintf(path, PATH_MAX, "%s%s/zebind/%016" PRIx64 "%016" PRIx64,
                    in_home ? home : caches, in_home ? "/.cache" : "", key.hash.high64,
                    key.hash.low64) < PATH_MAX - MAX_NAME_BYTES;
}

/* Loading */

/* What another user wrote is not to be run. */
static char *read_entry(int fd, size_t *size)
{
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        status.st_size > MAX_ENTRY_BYTES)
        return NULL;

    CLEANUP(free) char *entry = malloc(status.st_size + 1);
    *size = status.st_size;
    return entry && read(fd, entry, *size) == status.st_size ? TAKE_POINTER(entry) : NULL;
}

static bool is_whole(const char *entry, size_t size, struct cache_key key, struct entry_head *head)
{
    if (size < sizeof *head + sizeof(XXH128_hash_t))
        return false;

    const XXH128_hash_t checksum = XXH3_128bits(entry, size - sizeof checksum);
    const size_t parts = size - sizeof *head - sizeof checksum;

    memcpy(head, entry, sizeof *head);
    return memcmp(entry + size - sizeof checksum, &checksum, sizeof checksum) == 0 &&
           memcmp(head->format, FORMAT, sizeof head->format) == 0 &&
           XXH128_isEqual(head->key.hash, key.hash) &&
           range_fits(head->result_bytes, head->log_bytes, parts) &&
           head->record_bytes == parts - head->result_bytes - head->log_bytes;
}

bool cache_load(struct cache_key key, const struct zebind_source *source,
                struct zebind_built *built)
{
    char path[PATH_MAX];
    struct entry_head head;
    size_t size;

    if (!find_entry(key, path))
        return false;

    CLEANUP(close) int fd = descriptor_off_stdio(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    CLEANUP(free) char *entry = fd < 0 ? NULL : read_entry(fd, &size);
    if (!entry || !is_whole(entry, size, key, &head))
        return false;

    const char *result = entry + sizeof head, *log = result + head.result_bytes;
    if (!includes_match(source, log + head.log_bytes, head.record_bytes))
        return false;
    if (head.log_bytes && !(built->log = strndup(log, head.log_bytes)))
        return false;
    built->bytes = memmove(TAKE_POINTER(entry), result, head.result_bytes);
    built->size = head.result_bytes;
    built->cached = true;
    futimens(fd, NULL);
    return true;
}

/* Trimming */

struct listed {
    char name[MAX_NAME_BYTES];
    struct timespec used;
    uint64_t bytes;
};

static int newest_first(const void *first, const void *second)
{
    const struct timespec *a = &((const struct listed *)first)->used;
    const struct timespec *b = &((const struct listed *)second)->used;

    if (a->tv_sec != b->tv_sec)
        return a->tv_sec > b->tv_sec ? -1 : 1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

DEFINE_CLEANUP(DIR *, closedir)

/* This also takes what a writer left when it died. */
static void trim(const char *folder_path)
{
    CLEANUP(closedir) DIR *folder = opendir(folder_path);
    struct writer list = {0};
    struct stat status;

    for (struct dirent *item; folder && (item = readdir(folder));) {
        struct listed entry = {0};

        if (strspn(item->d_name, "0123456789abcdef") != NAME_DIGITS ||
            !memccpy(entry.name, item->d_name, '\0', sizeof entry.name) ||
            fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        entry.used = status.st_mtim;
        entry.bytes = status.st_size;
        writer_raw(&list, (const char *)&entry, sizeof entry);
    }

    struct listed *entries = (void *)list.bytes;
    const size_t count = list.length / sizeof *entries;
    uint64_t bytes = 0;

    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    for (size_t i = 0; folder && i < count; i++) {
        bytes += entries[i].bytes;
        if (i >= MAX_ENTRIES || bytes > MAX_CACHE_BYTES)
            unlinkat(dirfd(folder), entries[i].name, 0);
    }
    writer_finish(&list);
}

/* Storing */

/* Under sudo, $HOME may be another user's, who could not then use a folder of root's. */
static bool make_folder(char *path)
{
    char *slash = strrchr(path, '/');
    struct stat parent;

    if (access(path, W_OK) == 0)
        return true;
    if (errno != ENOENT || slash == path)
        return false;
    *slash = '\0';
    bool may =
        make_folder(path) && stat(path, &parent) == 0 && (geteuid() != 0 || parent.st_uid == 0);
    *slash = '/';
    return may && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
}

/* A write past the limit on a file's size would raise a signal. */
static bool write_entry(const char *path, const struct writer *entry)
{
    char temporary[PATH_MAX + MAX_NAME_BYTES];
    struct rlimit limit;

    if (entry->failed || getrlimit(RLIMIT_FSIZE, &limit) < 0 || entry->length > limit.rlim_cur)
        return false;
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);

    CLEANUP(close) int fd = descriptor_off_stdio(mkostemp(temporary, O_CLOEXEC));
    if (fd < 0)
        return false;
    if (pwrite(fd, entry->bytes, entry->length, 0) == (ssize_t)entry->length &&
        rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    return false;
}

void cache_store(struct cache_key key, const struct includes *includes,
                 const struct zebind_built *built)
{
    const struct writer *record = &includes->record;
    struct entry_head head = {
        .key = key,
        .result_bytes = built->size,
        .log_bytes = built->log ? strlen(built->log) : 0,
        .record_bytes = record->length,
    };
    char path[PATH_MAX], folder[PATH_MAX];

    if (record->failed || !find_entry(key, path))
        return;
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    /* A header may have been saved again while the compiler read it. */
    if (!make_folder(folder) || !includes_match(includes->source, record->bytes, record->length))
        return;

    struct writer entry = {0};
    memcpy(head.format, FORMAT, sizeof head.format);
    writer_raw(&entry, (const char *)&head, sizeof head);
    writer_raw(&entry, built->bytes, head.result_bytes);
    writer_raw(&entry, built->log, head.log_bytes);
    writer_raw(&entry, record->bytes, head.record_bytes);

    const XXH128_hash_t checksum = XXH3_128bits(entry.bytes, entry.length);
    writer_raw(&entry, (const char *)&checksum, sizeof checksum);
    if (entry.length <= MAX_ENTRY_BYTES && write_entry(path, &entry))
        trim(folder);
    writer_finish(&entry);
}
