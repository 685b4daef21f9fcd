/* SPDX-License-Identifier: MIT */
#include <pthread.h>
#include <sys/stat.h>
#include <zebind-compiler.h>

#include "client/library/context_rig.h"

#define TEXT(text)             \
    {                          \
        text, sizeof(text) - 1 \
    }
#define ANSWER(value) "kernel void answer(global uint *out) { *out = " value "; }\n"
#define ASSERT_BUILT(call)                                      \
    do {                                                        \
        if ((call) != 0)                                        \
            fail_msg("%s\n%s", error.message, built.log ?: ""); \
    } while (0)

static struct zebind_compiler *compiler;
static _Thread_local struct zebind_built built;

static int set_up(void **state)
{
    set_up_with_ring(state);
    MUST(!zebind_compiler_open(context, NULL, &compiler, &error));
    return 0;
}

static int tear_down(void **state)
{
    zebind_built_clear(&built);
    zebind_compiler_free(compiler);
    return tear_down_context(state);
}

/* Runs what was built, and clears it. */
static uint32_t answer(void)
{
    struct zebind_buffer *out = new_buffer(sizeof(uint32_t), ZEBIND_BUFFER_MAPPED);
    struct zebind_launch launch = {.dimensions = 1,
                                   .global = {1},
                                   .arguments = &(struct zebind_argument)BUFFER(out),
                                   .argument_count = 1};
    struct zebind_module *loaded;

    MUST(!zebind_module_load(context, built.bytes, built.size, &loaded, &error));
    launch.module = loaded;
    MUST(!run_task(TASK({.launch = &launch})));

    uint32_t value = *words_of(out);
    zebind_module_free(loaded);
    zebind_buffer_free(out);
    zebind_built_clear(&built);
    return value;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    MUST(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

TEST(source_becomes_a_zebin_that_is_then_cached_with_its_log)
{
    const struct zebind_source source = {
        .code = TEXT("#warning mind this\n" ANSWER("N")), .name = "a/b.cl", .options = "-DN=7"};

    assert_string_equal(zebind_compiler_target(compiler), "tgllp");
    assert_string_equal(zebind_compiler_version(compiler),
                        zebind_device_compiler(zebind_context_device(context)));
    for (int again = 0; again < 2; again++) {
        ASSERT_BUILT(zebind_build(compiler, &source, &built, &error));
        assert_int_equal(built.cached, again);
        ASSERT_CONTAINS(built.log, "a/b.cl:1:2: warning: mind this");
        assert_int_equal(answer(), 7);
    }
}

TEST(mistakes_are_told_apart)
{
    struct zebind_source source = {.code = TEXT(ANSWER("nothing"))};

    assert_int_equal(zebind_build(compiler, &source, &built, &error), ZEBIND_ERROR_BUILD_FAILED);
    ASSERT_CONTAINS(error.message, "undeclared identifier 'nothing'");
    ASSERT_CONTAINS(built.log, "source.cl:1:47: error");
    assert_null(built.bytes);
    zebind_built_clear(&built);

    source.options = "-Dnothing=0 -no-such-option";
    assert_int_equal(zebind_build(compiler, &source, &built, &error), ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(error.subject, "options");
    ASSERT_CONTAINS(error.message, "-no-such-option");
}

TEST(its_own_headers_come_before_files)
{
    struct zebind_header headers[] = {
        {"one.h", TEXT("#define ONE 1")},
        {"deep/two.h", TEXT("#include \"../three.h\"\n#include \"four.h\"\n#define TWO 20")},
        {"three.h", TEXT("#pragma once\nenum { THREE = 300 };")},
        {"deep/four.h", TEXT("#define FOUR 4000")},
    };
    const struct zebind_source source = {
        .code = TEXT("#include \"one.h\"\n#include <deep/two.h>\n#include \"five.h\"\n"
                     "#include \"three.h\"\n" ANSWER("ONE + TWO + THREE + FOUR + FIVE")),
        .folder = "own",
        .options = "-I .",
        .headers = headers,
        .header_count = ARRAY_SIZE(headers),
    };

    mkdir("own", S_IRWXU);
    write_text("own/one.h", "#error");
    write_text("own/five.h", "#define FIVE 50000");
    ASSERT_BUILT(zebind_build(compiler, &source, &built, &error));
    assert_int_equal(answer(), 54321);

    headers[0].text = (struct zebind_code)TEXT("#define ONE 2");
    ASSERT_BUILT(zebind_build(compiler, &source, &built, &error));
    assert_int_equal(answer(), 54322);
}

TEST(objects_and_libraries_link)
{
    const struct zebind_source sources[] = {
        {.code = TEXT("uint twice(uint);\nuint base(void);\n" ANSWER("twice(base())"))},
        {.code = TEXT("uint twice(uint n) { return 2 * n; }")},
        {.code = TEXT("uint base(void) { return N; }"), .options = "-DN=21"},
    };
    struct zebind_built objects[ARRAY_SIZE(sources)], library;
    struct zebind_code parts[ARRAY_SIZE(sources)];

    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        ASSERT_BUILT(zebind_compile(compiler, &sources[i], &objects[i], &error));
        parts[i] = (struct zebind_code){objects[i].bytes, objects[i].size};
    }
    ASSERT_BUILT(zebind_link_library(compiler, parts + 1, 2, "-create-library", &library, &error));
    parts[1] = (struct zebind_code){library.bytes, library.size};
    ASSERT_BUILT(zebind_link(compiler, parts, 2, "-cl-finite-math-only", &built, &error));
    assert_int_equal(answer(), 42);

    zebind_built_clear(&library);
    for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
        zebind_built_clear(&objects[i]);
}

TEST(more_objects_link_than_one_call_takes)
{
    const struct zebind_source sources[] = {
        {.code = TEXT("uint base(void);\n" ANSWER("base()"))},
        {.code = TEXT("")},
        {.code = TEXT("uint base(void) { return 42; }")},
    };
    struct zebind_built objects[ARRAY_SIZE(sources)];
    struct zebind_code parts[600];

    for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
        ASSERT_BUILT(zebind_compile(compiler, &sources[i], &objects[i], &error));
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        const struct zebind_built *object = &objects[(i > 0) + (i == ARRAY_SIZE(parts) - 1)];

        parts[i] = (struct zebind_code){object->bytes, object->size};
    }
    ASSERT_BUILT(zebind_link(compiler, parts, ARRAY_SIZE(parts), NULL, &built, &error));
    assert_int_equal(answer(), 42);
    for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
        zebind_built_clear(&objects[i]);
}

TEST(it_says_which_macros_are_defined)
{
    const char *macros[] = {"cl_khr_fp16", "no_such_macro", "MINE"};
    bool defined[ARRAY_SIZE(macros)];

    ASSERT_BUILT(zebind_compiler_defines(compiler, "-DMINE -w", macros, 3, defined, &error));
    assert_true(defined[0] && !defined[1] && defined[2]);
}

static void *build_number(void *number)
{
    char options[32];

    snprintf(options, sizeof options, "-DN=%u", *(unsigned *)number);
    MUST(!zebind_build(compiler,
                       &(struct zebind_source){.code = TEXT(ANSWER("N")), .options = options},
                       &built, &error));
    *(unsigned *)number = answer();
    return NULL;
}

TEST(threads_build_at_once)
{
    unsigned numbers[] = {0, 1, 2};
    pthread_t threads[ARRAY_SIZE(numbers)];

    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        pthread_create(&threads[i], NULL, build_number, &numbers[i]);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(numbers[i], i);
    }
}

TEST(a_plain_connection_has_compilers_too)
{
    struct zebind_compiler *other;

    assert_int_equal(zebind_compiler_open_on(zebind, "nonesuch", &other, &error),
                     ZEBIND_ERROR_NO_SUCH_DEVICE);
    ASSERT_BUILT(zebind_compiler_open_on(zebind, "soft-dg2", &other, &error));
    assert_string_equal(zebind_compiler_target(other), "dg2");
    zebind_compiler_free(other);
}

#define COMPILING(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        COMPILING(source_becomes_a_zebin_that_is_then_cached_with_its_log),
        COMPILING(mistakes_are_told_apart),
        COMPILING(its_own_headers_come_before_files),
        COMPILING(objects_and_libraries_link),
        COMPILING(more_objects_link_than_one_call_takes),
        COMPILING(it_says_which_macros_are_defined),
        COMPILING(threads_build_at_once),
        COMPILING(a_plain_connection_has_compilers_too),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
