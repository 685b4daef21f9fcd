/* Decodes another driver's batch, with one kernel's metadata, into lines of tab-separated fields:
 *
 *     decode-dump TARGET ZEBIN KERNEL ADDRESS=FILE...
 *
 * Each FILE is the memory at a hexadecimal ADDRESS, and the commands start in the first. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "batch/explain.h"

enum {
    TARGET = 1,
    ZEBIN,
    KERNEL,
    FIRST_MEMORY
};

static struct gpu_span map_file(uint64_t address, const char *path)
{
    CLEANUP(close) int fd = open(path, O_RDONLY);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        err(EXIT_FAILURE, "%s", path);

    void *map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (map == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    return (struct gpu_span){address, status.st_size, map};
}

static struct program *load(const struct hw_product *product, const char *path)
{
    const struct gpu_span file = map_file(0, path);
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    struct error error = {.message = "it is for another product"};
    struct program *program = NULL;

    if (zebin_archive_open(&archive, file.map, file.size, &error) &&
        zebin_archive_pick(&archive, product))
        program = program_decode(zebin_archive_pick(&archive, product), &error);
    if (!program)
        errx(EXIT_FAILURE, "%s: %s", path, error.message);
    return program;
}

static void print_item(UNUSED void *context, const struct explain_item *item)
{
    printf("%s", item->name);
}

static void print_field(UNUSED void *context, const struct explain_field *field)
{
    printf("\t%s=%s", field->name, field->value);
}

static void end_line(UNUSED void *context)
{
    putchar('\n');
}

int main(int argc, char **argv)
{
    const struct hw_product *product =
        argc > FIRST_MEMORY ? hw_product_by_target(argv[TARGET]) : NULL;

    if (!product)
        errx(EXIT_FAILURE, "usage: decode-dump TARGET ZEBIN KERNEL ADDRESS=FILE...");

    const size_t count = argc - FIRST_MEMORY;
    CLEANUP(program_free) struct program *program = load(product, argv[ZEBIN]);
    CLEANUP(free) struct gpu_span *memory = XNEW_ARRAY(struct gpu_span, count);
    struct error error;

    for (size_t i = 0; i < count; i++) {
        char *separator;
        uint64_t address = strtoull(argv[FIRST_MEMORY + i], &separator, 16);

        memory[i] = map_file(address, separator + (*separator == '='));
    }

    const struct explain_launch launch = {
        program, program_find_kernel(program, argv[KERNEL], &error), SIZE_MAX};
    const struct explain_source source = {product->generation, memory,  count,
                                          memory[0].address,   &launch, 1};
    const struct explain_visitor visitor = {print_item, print_field, end_line, NULL};

    if (!launch.kernel || !explain(&source, &visitor, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    return EXIT_SUCCESS;
}
