/* Which GPU the node is, and what goes wrong with it, from the environment. */
#include <stdarg.h>
#include <string.h>

#include "listen.h"
#include "node.h"

#define SMALL_BAR_BYTES (16 * MIB)

struct settings settings;

/* Ids, EU counts and SLM sizes are those of real parts; the memory sizes and L3 banks are made up.
 */
static const struct part parts[] = {
    {"bdw", 0x1616, 9, {8, 0, 0}, 1, 3, 8, 7, 64, 4, 0, 0},
    {"skl", 0x1912, 6, {9, 0, 9}, 1, 3, 8, 7, 64, 4, 0, 0},
    {"icllp", 0x8a52, 7, {11, 0, 0}, 1, 8, 8, 7, 64, 8, 0, 0},
    {"tgllp", 0x9a49, 1, {12, 0, 0}, 1, 6, 16, 7, 64, 8, 0, 0},
    {"dg2", 0x56a0, 8, {12, 55, 8}, 8, 32, 16, 8, 128, 32, 4, 16},
    {"pvc", 0x0bda, 47, {12, 60, 7}, 8, 56, 8, 8, 128, 48, 4, 48},
    {"mtl", 0x7d55, 8, {12, 71, 4}, 2, 8, 16, 8, 128, 8, 1, 0},
    {"lnl", 0x64a0, 4, {20, 4, 4}, 2, 8, 8, 8, 128, 8, 1, 0},
    {"bmg", 0xe20b, 0, {20, 1, 0}, 5, 20, 8, 8, 160, 18, 1, 12},
    {"ptl", 0xb080, 4, {30, 0, 4}, 2, 12, 8, 10, 192, 16, 1, 0},
    {"nvl-p", 0xd750, 4, {35, 10, 4}, 2, 12, 8, 10, 192, 16, 1, 0},
    {"cri", 0x674c, 0, {35, 11, 0}, 8, 32, 8, 8, 384, 32, 4, 160},
};

static void (*listener)(const char *report);

EXPORT void render_node_listen(void (*function)(const char *report))
{
    listener = function;
}

void die(const char *format, ...)
{
    char text[768];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    fprintf(stderr, "render-node: %s\n", text);
    _exit(70);
}

void report(const char *format, ...)
{
    char text[768];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (listener)
        listener(text);
    else if (settings.reports)
        fprintf(stderr, "render-node: %s\n", text);
}

uint64_t timestamp_now(void)
{
    return (unsigned __int128)monotonic_ns() * TIMESTAMP_HZ / NS_PER_S;
}

bool is_zero(const void *bytes, size_t size)
{
    const uint8_t *first = bytes;

    return !size || (!*first && !memcmp(first, first + 1, size - 1));
}

static unsigned *find_fault(const char *name)
{
#define X(field, text)       \
    if (!strcmp(name, text)) \
        return &settings.faults.field;
    FAULTS(X)
#undef X
    die("RENDER_NODE_FAULTS: there is no fault \"%s\"", name);
}

static void read_faults(const char *text)
{
    CLEANUP(free) char *copy = xstrdup(text);

    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");

        if (*name)
            *find_fault(name) = value ? strtoul(value, NULL, 0) : 1;
    }
}

static const struct part *find_part(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (!strcmp(name, parts[i].name))
            return &parts[i];
    die("RENDER_NODE_PRODUCT: there is no product \"%s\"", name);
}

void settings_read(void)
{
    const struct part *part = find_part(getenv("RENDER_NODE_PRODUCT") ?: "tgllp");
    const struct hw_product *product = hw_product_by_pci_id(part->pci_id);
    unsigned version = part->ip_version[0] * 100 + part->ip_version[1];
    unsigned address_bits = product->generation->address_bits;
    const char *driver = getenv("RENDER_NODE_DRIVER")
                             ?: (product->generation->drivers & HW_DRIVER_I915 ? "i915" : "xe");

    settings = (struct settings){
        .part = part,
        .version = version,
        .is_xe = !strcmp(driver, "xe"),
        .is_null = getenv("RENDER_NODE_NULL"),
        .reports = getenv("RENDER_NODE_REPORT"),
        .meters = getenv("RENDER_NODE_METER"),
        .dump_folder = getenv("RENDER_NODE_DUMP"),
        .local_bytes = part->local_gib * GIB,
        .faults = {.address_bits = address_bits, .pci_id = part->pci_id, .clock_speed = 1},
    };
    if (settings.is_xe ? version < 1200 : strcmp(driver, "i915") != 0 || version >= 2000)
        die("RENDER_NODE_DRIVER: \"%s\" does not drive %s", driver, part->name);

    read_faults(getenv("RENDER_NODE_FAULTS") ?: "");
    settings.visible_bytes =
        MIN(settings.local_bytes, settings.faults.small_bar ? SMALL_BAR_BYTES : UINT64_MAX);
    settings.gpu = (struct hw_gpu){
        .product = product,
        .topology = {.subslices = part->subslices,
                     .max_subslices = part->subslices,
                     .eus_per_subslice = part->eus_per_subslice,
                     .threads_per_eu = part->threads_per_eu},
        .address_bits = address_bits,
        .timestamp_hz = TIMESTAMP_HZ,
    };
}
