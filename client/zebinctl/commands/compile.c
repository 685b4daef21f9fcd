/* SPDX-License-Identifier: MIT */
#include "zebinctl/compile.h"

#include <ar.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "hw/product.h"
#include "hw/product_set.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/data/file.h"
#include "zebinctl/data/output.h"
#include "zebinctl/job/one_line.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"

enum {
    MEMBER_ALIGNMENT = 8 /* so that a reader can use an ELF file in place */
};

struct output {
    const char *path;
    int fd;
    uint64_t size;
};

/* Takes a device's name too, whose colons are not a range's. With NULL, what `run` would use. */
static uint64_t find_products(const char *name)
{
    uint64_t products = name && !options.require_hardware ? product_set_parse(name) : 0;

    return products
               ?: product_set_parse(
                      zebind_device_target(session_choose_device(session_open(), name)));
}

static uint64_t chosen_products(void)
{
    uint64_t products = 0;

    if (!options.device)
        return find_products(NULL);

    char *list = arena_strndup(&process_arena, options.device, strlen(options.device));
    for (char *name; (name = strsep(&list, ", "));)
        products |= *name ? find_products(name) : 0;
    if (!products)
        die(EXIT_USAGE, "--device names no product");
    return products;
}

static const char *default_path(const char *source)
{
    const char *name = basename(source), *dot = strrchr(name, '.');

    if (strcmp(source, "-") == 0)
        die(EXIT_USAGE, "source from standard input needs --output");
    return arena_printf(&process_arena, "%.*s.zebin", (int)(dot ? dot - name : NAME_MAX), name);
}

static struct output open_output(void)
{
    const char *path = options.output ?: default_path(options.operands[0]);
    struct stat output, source;

    for (size_t i = 0; i < options.operand_count; i++) {
        if (stat(path, &output) == 0 && stat(options.operands[i], &source) == 0 &&
            output.st_dev == source.st_dev && output.st_ino == source.st_ino)
            die(EXIT_USAGE, "the output would replace the source %s", options.operands[i]);
    }
    if (options.json && strcmp(path, "-") == 0)
        die(EXIT_USAGE, "--json and the zebin cannot both go to standard output");

    int fd = output_stage(path);
    if (fd < 0)
        die(EXIT_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    return (struct output){.path = path, .fd = fd};
}

static void put(struct output *output, const void *bytes, size_t size)
{
    if (!write_all(output->fd, bytes, size))
        die(EXIT_SYSTEM, "cannot write %s: %s", output->path, strerror(errno));
    output->size += size;
}

static void put_entry(struct output *output, const char *name, const void *bytes, size_t size)
{
    const char *slashed = arena_printf(&process_arena, "%s/", name);

    put(output,
        arena_printf(&process_arena, "%-16s%-12d%-6d%-6d%-8o%-10zu" ARFMAG, slashed, 0, 0, 0, 0644,
                     size),
        sizeof(struct ar_hdr));
    put(output, bytes, size);
    put(output, "\n", size % 2);
}

/* As ocloc does it: a member is named for its pointers' width and its IP version, and an entry
 * before it brings it to its alignment. */
static void put_member(struct output *output, const struct hw_product *product,
                       struct zebind_code zebin)
{
    const uint64_t unpadded = output->size + 2 * sizeof(struct ar_hdr);
    const uint32_t version = product->ip_version;

    put_entry(output, arena_printf(&process_arena, "pad_%td", product - hw_products),
              (char[MEMBER_ALIGNMENT]){0}, MEMBER_ALIGNMENT - unpadded % MEMBER_ALIGNMENT);
    put_entry(output,
              arena_printf(&process_arena, "64.%u.%u.%u", HW_IP_ARCHITECTURE(version),
                           HW_IP_RELEASE(version), HW_IP_REVISION(version)),
              zebin.bytes, zebin.size);
}

void command_compile(void)
{
    struct job_program program = {0};

    program_read(&program, one_line_sources(), NULL);

    const uint64_t products = chosen_products();
    const bool is_archive = !is_power_of_two(products);
    struct output output = open_output();
    json_auto_t *targets = json_array();

    if (is_archive)
        put(&output, ARMAG, SARMAG);
    for (size_t i = 0; i < hw_product_count; i++) {
        if (!(products >> i & 1))
            continue;
        progress("Compiling for %s", hw_products[i].target);

        const struct zebind_code zebin = program_zebin(&program, hw_products[i].target);
        if (is_archive)
            put_member(&output, &hw_products[i], zebin);
        else
            put(&output, zebin.bytes, zebin.size);
        json_array_append_new(targets, json_string(hw_products[i].target));
    }
    output_commit();

    CLEANUP(free) char *listed = product_set_format(products);
    if (options.json)
        print_json_line(
            json_pack("{s:o, s:O}", "saved", json_text(output.path), "targets", targets));
    else if (strcmp(output.path, "-") != 0)
        note("Saved %s, for %s", output.path, listed);
}
