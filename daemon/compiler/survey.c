/* SPDX-License-Identifier: MIT */
#include "compiler/survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/log.h"
#include "compiler/ocloc.h"
#include "compiler/routines.h"
#include "hw/product.h"
#include "sandbox/compiler.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin"
#define VERSION_QUERY "OCL_DRIVER_VERSION"
#define TARGETS_FOLLOW "<device_type> can be:"

static bool find_on_path(char ocloc[CONTROL_PATH_BYTES])
{
    CLEANUP(free) char *path = xstrdup(getenv("PATH") ?: DEFAULT_PATH);

    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));) {
        int length = snprintf(ocloc, CONTROL_PATH_BYTES, "%s/ocloc", folder);

        if (folder[0] == '/' && length < CONTROL_PATH_BYTES && access(ocloc, X_OK) == 0)
            return true;
    }
    return false;
}

/* Puts the start of the file that it writes in `written`, and returns what it prints. Its exit
 * status tells nothing: some versions count a call for help as a failure. */
static char *ask(const struct control_toolchain *toolchain, const char *verb, const char *topic,
                 char *written, size_t size)
{
    struct ocloc_command command = {.result_names = {topic}};
    struct ocloc ocloc;

    OCLOC_ADD(&command, verb, topic);
    if (ocloc_run_alone(&ocloc, toolchain, &command) && size &&
        pread(ocloc.result_fd, written, size, 0) < 0)
        written[0] = '\0';

    char *printed = xasprintf("%.*s", (int)ocloc.log.length, ocloc.log.bytes ?: "");
    ocloc_finish(&ocloc);
    return printed;
}

/* The help text is the one list of targets that every version has. */
static uint64_t listed_products(char *help)
{
    uint64_t products = 0;

    for (char *line; (line = strsep(&help, "\n"));) {
        char *list = strstr(line, TARGETS_FOLLOW);

        for (char *word; (word = strsep(&list, ", "));) {
            const struct hw_product *product = hw_product_by_target(word);

            if (product && strcmp(word, product->target) == 0)
                products |= UINT64_C(1) << (product - hw_products);
        }
    }
    return products;
}

/* The code generator is a library, with a version of its own that ocloc does not tell. Installing
 * one changes its folder, or else the loader's cache. */
static void identify(const struct control_toolchain *toolchain, struct control_compiler *compiler)
{
    const char *paths[] = {toolchain->ocloc,
                           *toolchain->libraries ? toolchain->libraries : "/etc/ld.so.cache"};
    CLEANUP(free) char *text = NULL;
    struct stat files[ARRAY_SIZE(paths)] = {0};

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        stat(paths[i], &files[i]);
    text = xasprintf(ZEBIND_VERSION " %s %s %jd %s %jd.%ld", compiler->version, paths[0],
                     (intmax_t)files[0].st_mtime, paths[1], (intmax_t)files[1].st_mtime,
                     files[1].st_mtim.tv_nsec);

    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    snprintf(compiler->id, sizeof compiler->id, "%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
}

/* Returns the products that it knows. */
static uint64_t examine(struct control_toolchain *toolchain, struct control_compiler *compiler)
{
    if (!*toolchain->ocloc && !find_on_path(toolchain->ocloc))
        return 0;
    if (access(toolchain->ocloc, X_OK) < 0) {
        log_warning("cannot execute %s: %m", toolchain->ocloc);
        return 0;
    }

    char *version = compiler->version;
    CLEANUP(free)
    char *printed = ask(toolchain, "query", VERSION_QUERY, version, sizeof compiler->version - 1);
    version[strcspn(version, " \n")] = '\0';
    if (!*version) {
        log_warning("%s tells no version when it is confined, and is not used: %.*s",
                    toolchain->ocloc, (int)strcspn(printed, "\n"), printed);
        return 0;
    }

    CLEANUP(free) char *help = ask(toolchain, "compile", "--help", NULL, 0);
    identify(toolchain, compiler);
    return listed_products(help);
}

int survey_main(void)
{
    struct control_page *page = control_attach(CONTROL_SURVEY_NAME);
    CLEANUP(close) int routines_fd = -1;
    struct control_packet packet;
    const char *missing;
    uint64_t taken = 0;

    if (!page || !control_receive(CONTROL_SOCKET_FD, &packet, &routines_fd))
        return EXIT_FAILURE;

    struct control_survey *survey = &page->survey;
    survey->compilers.cannot_confine = !sandbox_ocloc_is_possible(&missing);
    if (survey->compilers.cannot_confine)
        log_warning("compiling is off: to confine the compiler, the kernel needs %s", missing);

    for (size_t i = 0; i < CONTROL_MAX_COMPILERS; i++) {
        struct control_compiler *compiler = &survey->compilers.list[i];

        compiler->products &= survey->compilers.cannot_confine ? 0 : ~taken;
        if (compiler->products)
            compiler->products &= examine(&survey->toolchains[i], compiler);
        if (compiler->products)
            routines_collect(routines_fd, &survey->toolchains[i], compiler->products);
        taken |= compiler->products;
    }
    return EXIT_SUCCESS;
}
