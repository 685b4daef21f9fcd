/* SPDX-License-Identifier: MIT */
#include "compiler/routines.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/log.h"
#include "compiler/igc.h"
#include "compiler/ocloc.h"
#include "hw/product_set.h"
#include "hw/save_area.h"

#define REQUESTS "requests"
#define REPLIES "replies"

/* It is beside us in a build tree, and else in libexec. */
static void find_program(char path[CONTROL_PATH_BYTES])
{
    CLEANUP(free) char *self = realpath("/proc/self/exe", NULL);
    const char *home = dirname(self);

    snprintf(path, CONTROL_PATH_BYTES, "%s/" IGC_PROGRAM, home);
    if (access(path, X_OK) < 0)
        snprintf(path, CONTROL_PATH_BYTES, "%s/../" ZEBIND_LIBEXECDIR "/" IGC_PROGRAM, home);
}

/* Returns the products that it has asked about. */
static uint64_t write_requests(int fd, uint64_t products)
{
    uint64_t asked = 0;

    for (uint32_t i = 0; i < hw_product_count; i++) {
        const struct hw_product *product = &hw_products[i];
        const struct hw_generation *generation = product->generation;
        const struct igc_request request = {i, product->product_family, generation->core_family,
                                            product->ip_version,
                                            generation->subslice_slm_bytes / KIB};

        if (products >> i & 1 && hw_can_save_threads(generation) &&
            write(fd, &request, sizeof request) == sizeof request)
            asked |= UINT64_C(1) << i;
    }
    return asked;
}

/* With an area that is too small, the GPU would write past its end. */
static bool is_usable(const struct igc_reply *reply)
{
    const struct hw_product *product = &hw_products[reply->product];

    return reply->code_bytes && reply->code_bytes <= CONTROL_MAX_ROUTINE_BYTES &&
           reply->save_area_bytes >=
               hw_least_save_area_bytes(product->generation, &product->topology);
}

/* Returns the products that now have a routine. */
static uint64_t keep_replies(int replies_fd, uint64_t asked, int routines_fd)
{
    CLEANUP(free) uint8_t *code = xcalloc(1, CONTROL_MAX_ROUTINE_BYTES);
    struct igc_reply reply;
    uint64_t found = 0;

    for (off_t at = 0; pread(replies_fd, &reply, sizeof reply, at) == sizeof reply;
         at += reply.code_bytes) {
        const struct control_routine routine = {reply.code_bytes, reply.save_area_bytes};

        at += sizeof reply;
        if (reply.product < hw_product_count && asked >> reply.product & 1 && is_usable(&reply) &&
            pread(replies_fd, code, reply.code_bytes, at) == reply.code_bytes &&
            control_write_routine(routines_fd, reply.product, &routine, code))
            found |= UINT64_C(1) << reply.product;
    }
    return found;
}

/* Most hosts have none of these GPUs, so a lack is no warning. */
static void announce(uint64_t found, uint64_t missing, const struct control_toolchain *toolchain,
                     const struct writer *log)
{
    CLEANUP(free) char *found_targets = product_set_format(found);
    CLEANUP(free) char *missing_targets = product_set_format(missing);

    if (found)
        log_info("system routines, to preempt in mid-thread, come with %s for %s", toolchain->ocloc,
                 found_targets);
    if (missing)
        log_info("no system routine comes with %s for %s, which will yield only between groups"
                 "%s%.*s",
                 toolchain->ocloc, missing_targets, log->length ? ": " : "",
                 (int)log->length - (log->length > 0), log->bytes ?: "");
}

void routines_collect(int routines_fd, const struct control_toolchain *toolchain, uint64_t products)
{
    CLEANUP(close) int requests_fd = memfd_create(REQUESTS, MFD_CLOEXEC);
    const uint64_t asked = write_requests(requests_fd, products);
    struct ocloc_command command = {
        .inputs = {{REQUESTS, requests_fd}}, .input_count = 1, .result_names = {REPLIES}};
    struct control_toolchain stand_in = *toolchain;
    struct ocloc program;
    uint64_t found = 0;

    if (!asked)
        return;
    find_program(stand_in.ocloc);
    OCLOC_ADD(&command, REQUESTS, REPLIES);
    if (ocloc_run_alone(&program, &stand_in, &command))
        found = keep_replies(program.result_fd, asked, routines_fd);
    announce(found, asked & ~found, toolchain, &program.log);
    ocloc_finish(&program);
}
