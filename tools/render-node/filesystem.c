/* The node's entries in /dev and /sys, as libdrm and Intel's driver look for them. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "node.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): these are glibc's functions. */

int __open_2(const char *path, int flags);
char *__realpath_chk(const char *path, char *to, size_t size);

#define SLOT "0000:00:02.0"
#define PCI "/sys/devices/pci0000:00/" SLOT
#define NODE "/dev/dri/renderD128"

static char device_text[16], revision_text[16], uevent_text[128], driver_link[64];

/* A link has the text that readlink gives and the path that it leads to. */
static const struct entry {
    const char *path;
    mode_t type;
    const char *text, *target;
} entries[] = {
#define DIRECTORY(path)           \
    {                             \
        path, S_IFDIR, NULL, NULL \
    }
#define TEXT(path, text)          \
    {                             \
        path, S_IFREG, text, NULL \
    }
#define LINK(path, text, target)    \
    {                               \
        path, S_IFLNK, text, target \
    }
    DIRECTORY("/dev/dri"),
    {NODE, S_IFCHR, NULL, NULL},
    DIRECTORY("/dev/dri/by-path"),
    LINK("/dev/dri/by-path/pci-" SLOT "-render", "../renderD128", NODE),
    LINK("/sys/dev/char/226:128", "../../devices/pci0000:00/" SLOT "/drm/renderD128",
         PCI "/drm/renderD128"),
    DIRECTORY("/sys/class/drm"),
    LINK("/sys/class/drm/renderD128", "../../devices/pci0000:00/" SLOT "/drm/renderD128",
         PCI "/drm/renderD128"),
    LINK("/sys/bus/pci/devices/" SLOT, "../../../devices/pci0000:00/" SLOT, PCI),
    DIRECTORY(PCI),
    TEXT(PCI "/vendor", "0x8086\n"),
    TEXT(PCI "/device", device_text),
    TEXT(PCI "/revision", revision_text),
    TEXT(PCI "/subsystem_vendor", "0x8086\n"),
    TEXT(PCI "/subsystem_device", "0x0000\n"),
    TEXT(PCI "/uevent", uevent_text),
    LINK(PCI "/subsystem", "../../../bus/pci", NULL),
    LINK(PCI "/driver", driver_link, NULL),
    TEXT(PCI "/tile0/gt0/freq0/max_freq", "1200\n"),
    DIRECTORY(PCI "/drm"),
    DIRECTORY(PCI "/drm/card0"),
    LINK(PCI "/drm/card0/device", "../../../" SLOT, PCI),
    TEXT(PCI "/drm/card0/gt_max_freq_mhz", "1200\n"),
    DIRECTORY(PCI "/drm/renderD128"),
    LINK(PCI "/drm/renderD128/device", "../../../" SLOT, PCI),
    TEXT(PCI "/drm/renderD128/uevent", "MAJOR=226\nMINOR=128\nDEVNAME=dri/renderD128\n"),
};

static void describe_device(void)
{
    const char *driver = settings.is_xe ? "xe" : "i915";

    sprintf(device_text, "0x%04x\n", settings.faults.pci_id);
    sprintf(revision_text, "0x%02x\n", settings.part->revision);
    sprintf(driver_link, "../../../bus/pci/drivers/%s", driver);
    sprintf(uevent_text, "DRIVER=%s\nPCI_ID=8086:%04X\nPCI_SLOT_NAME=" SLOT "\n", driver,
            settings.faults.pci_id);
}

/* The environment is read afresh whenever the node is closed, so one test can try many. */
static void refresh(void)
{
    pthread_mutex_lock(&node_lock);
    if (!node_is_open()) {
        settings_read();
        describe_device();
    }
    pthread_mutex_unlock(&node_lock);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int fail(int code)
{
    errno = code;
    return -1;
}

/* The entry at a path, or NULL if the path is the real system's business. */
static const struct entry *lookup(const char *path, bool follow)
{
    char rest[PATH_MAX];

    if (!path || (!starts_with(path, "/dev/dri") && !starts_with(path, "/sys/")))
        return NULL;
    for (const struct entry *entry = entries; entry < entries + ARRAY_SIZE(entries); entry++) {
        size_t length = strlen(entry->path);
        if (!starts_with(path, entry->path) || (path[length] && path[length] != '/'))
            continue;
        if (entry->target && (follow || path[length])) {
            snprintf(rest, sizeof(rest), "%s%s", entry->target, path + length);
            return lookup(rest, follow);
        }
        if (!path[length] || !path[length + 1]) {
            refresh();
            return entry;
        }
    }
    return NULL;
}

static int open_entry(const struct entry *entry, int flags)
{
    if (entry->type == S_IFCHR)
        return node_open(flags);
    if (entry->type != S_IFREG || (flags & O_ACCMODE) != O_RDONLY)
        return fail(EACCES);
    int fd = memfd_create("sysfs", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, entry->text, strlen(entry->text), 0) < 0)
        die("cannot write a memfd: %m");
    return fd;
}

static int stat_entry(const struct entry *entry, struct stat *status)
{
    *status = (struct stat){.st_mode = entry->type | (entry->type == S_IFCHR ? 0666 : 0555),
                            .st_nlink = 1,
                            .st_ino = 1 + (entry - entries),
                            .st_rdev = entry->type == S_IFCHR ? makedev(226, 128) : 0};
    return 0;
}

EXPORT int openat(int dir, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    const struct entry *entry = lookup(path, true);
    return entry ? open_entry(entry, flags) : REAL(openat)(dir, path, flags, mode);
}

EXPORT int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return openat(AT_FDCWD, path, flags, mode);
}

EXPORT int __open_2(const char *path, int flags)
{
    return open(path, flags, 0);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    const struct entry *entry = lookup(path, true);
    if (!entry)
        return REAL(fopen)(path, mode);
    int fd = open_entry(entry, *mode == 'r' ? O_RDONLY : O_WRONLY);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

EXPORT int stat(const char *path, struct stat *status)
{
    const struct entry *entry = lookup(path, true);
    return entry ? stat_entry(entry, status) : REAL(stat)(path, status);
}

EXPORT int fstat(int fd, struct stat *status)
{
    return is_node(fd) ? stat(NODE, status) : REAL(fstat)(fd, status);
}

EXPORT int access(const char *path, int mode)
{
    return lookup(path, true) ? 0 : REAL(access)(path, mode);
}

EXPORT ssize_t readlink(const char *path, char *to, size_t size)
{
    const struct entry *entry = lookup(path, false);
    if (!entry)
        return REAL(readlink)(path, to, size);
    if (entry->type != S_IFLNK)
        return fail(EINVAL);
    size = strnlen(entry->text, size);
    memcpy(to, entry->text, size);
    return size;
}

EXPORT char *realpath(const char *path, char *to)
{
    const struct entry *entry = lookup(path, true);
    if (!entry)
        return REAL(realpath)(path, to);
    return to ? memcpy(to, entry->path, strlen(entry->path) + 1) : strdup(entry->path);
}

EXPORT char *__realpath_chk(const char *path, char *to, size_t size)
{
    return size < PATH_MAX ? NULL : realpath(path, to);
}

static struct listing {
    const struct entry *dir;
    size_t next;
    struct dirent current;
} listings[16];

static struct listing *as_listing(DIR *dir)
{
    return (uintptr_t)dir - (uintptr_t)listings < sizeof(listings) ? (struct listing *)dir : NULL;
}

EXPORT DIR *opendir(const char *path)
{
    const struct entry *entry = lookup(path, true);
    if (!entry)
        return REAL(opendir)(path);
    for (size_t i = 0; i < ARRAY_SIZE(listings); i++)
        if (__sync_bool_compare_and_swap(&listings[i].dir, NULL, entry)) {
            listings[i].next = 0;
            return (DIR *)&listings[i];
        }
    errno = EMFILE;
    return NULL;
}

EXPORT struct dirent *readdir(DIR *dir)
{
    struct listing *listing = as_listing(dir);
    if (!listing)
        return REAL(readdir)(dir);
    size_t length = strlen(listing->dir->path);
    while (listing->next < ARRAY_SIZE(entries)) {
        const struct entry *entry = &entries[listing->next++];
        if (starts_with(entry->path, listing->dir->path) &&
            strrchr(entry->path, '/') == entry->path + length) {
            listing->current =
                (struct dirent){.d_ino = listing->next, .d_type = IFTODT(entry->type)};
            snprintf(listing->current.d_name, sizeof(listing->current.d_name), "%s",
                     entry->path + length + 1);
            return &listing->current;
        }
    }
    return NULL;
}

EXPORT int closedir(DIR *dir)
{
    struct listing *listing = as_listing(dir);
    if (!listing)
        return REAL(closedir)(dir);
    __atomic_store_n(&listing->dir, NULL, __ATOMIC_RELEASE);
    return 0;
}

/* On a 64-bit machine, the calls for large files are the plain ones under other names. */
ALSO_AS(open, open64);
ALSO_AS(openat, openat64);
ALSO_AS(__open_2, __open64_2);
ALSO_AS(fopen, fopen64);
ALSO_AS(stat, stat64);
ALSO_AS(fstat, fstat64);
ALSO_AS(readdir, readdir64);

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
