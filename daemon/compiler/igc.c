/* SPDX-License-Identifier: MIT */
/* libigc's interface is C++ objects, all of whose methods are virtual. A version of one never
 * changes, so the few that we call are described here by their places in the tables. */
#include "compiler/igc.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>

#include "base/macro.h"

#define LIBRARY "libigc.so.2"

/* The version of each interface that has the last method that we need. */
enum {
    BUFFER_VERSION = 1,
    DEVICE_VERSION = 2,
    PLATFORM_VERSION = 2,
    SYSTEM_VERSION = 5,
};

enum method {
    MAIN_CREATE_INTERFACE = 8,
    BUFFER_GET_MEMORY = 15,
    BUFFER_GET_SIZE = 17,
    DEVICE_GET_PLATFORM = 12,
    DEVICE_GET_SYSTEM = 13,
    DEVICE_GET_SYSTEM_ROUTINE = 16,
    PLATFORM_SET_PRODUCT_FAMILY = 12,
    PLATFORM_SET_CORE_FAMILY = 18,
    PLATFORM_SET_IP_VERSION = 31,
    SYSTEM_SET_SLM_KIB = 60,
};

/* None is released: the process is about to end. */
struct object {
    void (*const *methods)(void);
};

typedef struct object *create_main(void);
typedef struct object *create_interface(struct object *main, uint64_t name, uint64_t version);
typedef struct object *get_part(struct object *device, uint64_t version);
typedef bool get_system_routine(struct object *device, uint64_t kind, bool bindless,
                                struct object *code, struct object *description);
typedef void set_enum(struct object *part, uint64_t value);
typedef void set_number(struct object *part, uint32_t value);
typedef const void *get_memory(struct object *buffer);
typedef size_t get_size(struct object *buffer);

#define CALL(type, method, object, ...) ((type *)(object)->methods[method])(object, ##__VA_ARGS__)

/* What comes with a routine. Other versions describe a debugger's area. */
struct description {
    char magic[8];
    uint64_t reserved;
    uint8_t version, minor_version_and_size[7];
    uint64_t save_area_bytes;
};

#define DESCRIPTION_MAGIC "tssarea"
#define DESCRIPTION_VERSION 4

/* Five bits for each capital or underscore. Fields of ones, of five and four bits by turns, fill as
 * much of the rest as they can. */
static uint64_t encode_name(const char *name)
{
    enum {
        LETTER_BITS = 5,
        DIGIT_BITS = 4,
        UNDERSCORE = 27,
    };
    uint64_t code = 0;
    unsigned at = 0;

    for (; *name; name++, at += LETTER_BITS)
        code |= (uint64_t)(*name == '_' ? UNDERSCORE : *name - 'A') << at;
    for (unsigned bits = LETTER_BITS; at + bits <= 64; bits = LETTER_BITS + DIGIT_BITS - bits) {
        code |= low_bits(bits) << at;
        at += bits;
    }
    return code;
}

static struct object *required(struct object *object, const char *name)
{
    if (!object)
        errx(EXIT_FAILURE, LIBRARY " lacks our version of its interface %s", name);
    return object;
}

static struct object *create(struct object *igc, const char *name, uint64_t version)
{
    return required(CALL(create_interface, MAIN_CREATE_INTERFACE, igc, encode_name(name), version),
                    name);
}

/* With no count of slices, the routine is the one for the generation's largest part. */
static struct object *create_device(struct object *igc, const struct igc_request *request)
{
    struct object *device = create(igc, "IGC_OCL_DEVC", DEVICE_VERSION);
    struct object *platform =
        required(CALL(get_part, DEVICE_GET_PLATFORM, device, PLATFORM_VERSION), "PLATFORM");
    struct object *system =
        required(CALL(get_part, DEVICE_GET_SYSTEM, device, SYSTEM_VERSION), "GT_SYS_INFO");

    CALL(set_enum, PLATFORM_SET_PRODUCT_FAMILY, platform, request->product_family);
    CALL(set_enum, PLATFORM_SET_CORE_FAMILY, platform, request->core_family);
    CALL(set_number, PLATFORM_SET_IP_VERSION, platform, request->ip_version);
    CALL(set_number, SYSTEM_SET_SLM_KIB, system, request->subslice_slm_kib);
    return device;
}

/* 0 if the description is of a kind that we do not know. */
static uint64_t save_area_bytes(struct object *buffer)
{
    const struct description *description = CALL(get_memory, BUFFER_GET_MEMORY, buffer);

    if (CALL(get_size, BUFFER_GET_SIZE, buffer) < sizeof *description ||
        memcmp(description->magic, DESCRIPTION_MAGIC, sizeof description->magic) != 0 ||
        description->version != DESCRIPTION_VERSION)
        return 0;
    return description->save_area_bytes;
}

static void answer(struct object *igc, const struct igc_request *request, int replies_fd)
{
    struct object *device = create_device(igc, request);
    struct object *code = create(igc, "CIF_BUFFER", BUFFER_VERSION);
    struct object *description = create(igc, "CIF_BUFFER", BUFFER_VERSION);

    if (!CALL(get_system_routine, DEVICE_GET_SYSTEM_ROUTINE, device, encode_name("CSR"), false,
              code, description))
        return;

    const struct igc_reply reply = {request->product, CALL(get_size, BUFFER_GET_SIZE, code),
                                    save_area_bytes(description)};
    if (write(replies_fd, &reply, sizeof reply) != sizeof reply ||
        write(replies_fd, CALL(get_memory, BUFFER_GET_MEMORY, code), reply.code_bytes) !=
            reply.code_bytes)
        err(EXIT_FAILURE, "cannot write a routine");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "only zebind itself can start this program");

    const int requests_fd = open(argv[1], O_RDONLY), replies_fd = open(argv[2], O_WRONLY);
    if (requests_fd < 0 || replies_fd < 0)
        err(EXIT_FAILURE, "cannot open its files");

    void *library = dlopen(LIBRARY, RTLD_LAZY);
    create_main *entry = library ? (create_main *)dlsym(library, "CIFCreateMain") : NULL;
    if (!entry)
        errx(EXIT_FAILURE, "%s", dlerror());

    struct object *igc = required(entry(), "CIFMain");
    for (struct igc_request request; read(requests_fd, &request, sizeof request) == sizeof request;)
        answer(igc, &request, replies_fd);
    _exit(EXIT_SUCCESS);
}
