/* Writes each submission to a numbered folder: commands.txt, in the order of execution; memory.txt;
 * and a sparse ADDRESS.bin of each bound range, as it was before the batch ran. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "node.h"

DEFINE_CLEANUP(FILE *, fclose)

static FILE *create_file(const char *folder, const char *name)
{
    CLEANUP(free) char *path = xasprintf("%s/%s", folder, name);
    FILE *file = fopen(path, "we");

    if (!file)
        die("cannot write %s: %m", path);
    return file;
}

static void dump_span(const char *folder, struct gpu_span span)
{
    CLEANUP(free) char *name = xasprintf("%012" PRIx64 ".bin", span.address);
    CLEANUP(fclose) FILE *file = create_file(folder, name);
    uint8_t page[PAGE_BYTES];

    for (uint64_t at = 0; at < span.size; at += sizeof(page)) {
        if (!arena_read(span.map + at, page, sizeof(page)))
            memcpy(page, span.map + at, sizeof(page));
        if (!IS_ZERO(page) && pwrite(fileno(file), page, sizeof(page), at) != sizeof(page))
            die("cannot write %s/%s: %m", folder, name);
    }
    if (ftruncate(fileno(file), span.size) < 0)
        die("cannot write %s/%s: %m", folder, name);
}

void dump_submission(const struct space *space, uint64_t address, uint32_t queue)
{
    static unsigned serial;
    CLEANUP(free) char *folder = xasprintf("%s/%04u", settings.dump_folder, serial++);

    mkdir(settings.dump_folder, ACCESSPERMS);
    mkdir(folder, ACCESSPERMS);

    CLEANUP(fclose) FILE *index = create_file(folder, "memory.txt");
    for (size_t i = 0; i < space->count; i++) {
        const struct binding *binding = &space->bindings[i];

        if (!binding->span.map)
            continue;
        fprintf(index, "%012" PRIx64 " %" PRIu64 " %s\n", binding->span.address, binding->span.size,
                binding->buffer && !binding->buffer->is_user_memory ? "gem" : "userptr");
        dump_span(folder, binding->span);
    }

    CLEANUP(fclose) FILE *commands = create_file(folder, "commands.txt");
    fprintf(commands, "# context %u\n", queue);
    walk_batch(space, address, commands);
}
