/* Containers: archives, what is no zebin, and damaged ELF. */
#include <ar.h>
#include <elf.h>
#include <stdio.h>

#include "zebin/forge.h"

static uint8_t file[64 * KIB];

static size_t read_sample(const char *name)
{
    char path[128];

    snprintf(path, sizeof path, "tests/conformance/samples/%s", name);
    FILE *stream = fopen(path, "r");
    assert_non_null(stream);
    size_t size = fread(file, 1, sizeof file, stream);
    fclose(stream);
    return size;
}

static void assert_refused(const void *bytes, size_t size, const char *part)
{
    struct error error;

    assert_null(load(bytes, size, &error));
    assert_int_equal(error.kind, ERROR_INVALID_ZEBIN);
    assert_contains(error.message, part);
}

TEST(each_product_gets_its_member)
{
    static const struct {
        const char *sample, *target, *member;
    } cases[] = {
        {"square-fat-22.ar", "bdw", "64.8.0.0"},    {"square-fat-22.ar", "skl", "64.9.0.9"},
        {"square-fat-22.ar", "tgllp", "64.12.0.0"}, {"square-fat-22.ar", "dg2", "64.12.55.8"},
        {"square-fat-26.ar", "dg2", "64.dg2"},      {"square-fat-26.ar", "mtl", "64.mtl"},
        {"square-fat-26.ar", "lnl", "64.lnl"},      {"square-fat-26.ar", "bmg", "64.bmg"},
        {"square-fat-26.ar", "bmg-g31", "64.bmg"},  {"square-fat-26.ar", "ptl", "64.ptl"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
        struct error error;

        assert_true(zebin_archive_open(&archive, file, read_sample(cases[i].sample), &error));
        const struct zebin_member *member =
            zebin_archive_pick(&archive, hw_product_by_target(cases[i].target));
        assert_string_equal(member->name, cases[i].member);

        CLEANUP(program_free) struct program *program = program_decode(member, &error);
        assert_string_equal(program->kernels[0].name, "square");
    }
}

TEST(another_product_is_refused_with_both_names)
{
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    const struct hw_product *bmg = hw_product_by_target("bmg");
    struct error error;

    assert_true(zebin_archive_open(&archive, file, read_sample("square-fat-22.ar"), &error));
    assert_null(zebin_archive_pick(&archive, bmg));
    zebin_archive_refuse(&archive, bmg, &error);
    assert_int_equal(error.kind, ERROR_INVALID_ZEBIN);
    assert_contains(error.message, "is for bdw, skl, icllp, tgllp, dg2, but the device is bmg");
    assert_contains(error.message, "zebinctl compile --device bmg");
    zebin_archive_refuse(&archive, NULL, &error);
    assert_int_equal(error.kind, ERROR_NO_SUCH_DEVICE);
}

TEST(an_unknown_product_is_named_by_its_numbers)
{
    char name[ZEBIN_TARGET_NAME_SIZE];

    zebin_target_name(&(struct hw_code_target){.ip_version = HW_IP_VERSION(99, 3, 1)}, name);
    assert_string_equal(name, "99.3.1");
}

TEST(debug_builds_load)
{
    static const char *const samples[] = {"square-debug-skl-22.zebin", "square-debug-bmg-26.zebin"};
    struct error error;

    for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
        CLEANUP(program_free) struct program *program = load(file, read_sample(samples[i]), &error);

        assert_int_equal(program->kernel_count, 1);
        assert_int_equal(program->hint_count, 0);
        assert_string_equal(program->kernels[0].parameters[1].name, "out");
    }
}

TEST(other_formats_get_the_command_that_makes_a_zebin)
{
    static const char source[] = "\xef\xbb\xbfkernel void k() {}\r\n";

    assert_refused(file, read_sample("square.spv"), "SPIR-V; make one with 'zebinctl compile'");
    assert_refused(file, read_sample("square-patchtokens-skl-22.bin"), "patch-token");
    assert_refused(source, strlen(source), "OpenCL source");
    assert_refused("BC\xc0\xde", 4, "LLVM bitcode");
    assert_refused("\0\1\2", 3, "--format zebin");
    assert_refused("", 0, "empty");
    assert_refused(ARMAG, SARMAG, "empty");
}

TEST(an_archive_of_patch_tokens_says_so)
{
    int size = snprintf((char *)file, sizeof file, ARMAG "%-48s%-10d" ARFMAG "CTNI", "64.skl/", 4);

    assert_refused(file, size, "archive member 64.skl: this is not a zebin but a patch-token");
}

TEST(too_many_entries_are_refused)
{
    size_t size = snprintf((char *)file, sizeof file, ARMAG);
    struct error error;

    for (int i = 0; i <= ZEBIN_MAX_ARCHIVE_ENTRIES; i++)
        size += snprintf((char *)file + size, sizeof file - size, "%-48s%-10d" ARFMAG, "pad_0/", 0);
    assert_null(load(file, size, &error));
    assert_int_equal(error.kind, ERROR_LIMIT_EXCEEDED);
}

TEST(every_truncation_is_refused)
{
    size_t size = read_sample("square-debug-skl-22.zebin");

    for (size_t length = 1; length < size; length++) {
        CLEANUP(free) void *copy = memcpy(malloc(length), file, length);

        assert_refused(copy, length, "zebin");
    }
    assert_refused(file, read_sample("square-fat-26.ar") - 100, "cut short");
}

TEST(a_section_past_the_end_is_refused)
{
    struct forged zebin = forge(&(struct blueprint){.metadata = KERNEL("", "")});
    const uint64_t huge = UINT64_MAX - 8;
    Elf64_Ehdr header;

    memcpy(&header, zebin.bytes, sizeof header);
    memcpy(zebin.bytes + header.e_shoff + 2 * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size),
           &huge, sizeof huge);
    assert_refused(zebin.bytes, zebin.size, "section 2 lies past");
    free(zebin.bytes);
}

TEST(the_elf_header_may_be_that_of_an_early_zebin)
{
    static const uint16_t types_and_machines[][2] = {{0xff12, 0}, {0xff12, 18}, {ET_REL, EM_NONE}};
    struct forged zebin = forge(&(struct blueprint){.metadata = KERNEL("", "")});
    struct error error;

    for (size_t i = 0; i < ARRAY_SIZE(types_and_machines); i++) {
        memcpy(zebin.bytes + offsetof(Elf64_Ehdr, e_type), types_and_machines[i], 4);
        CLEANUP(program_free) struct program *program = load(zebin.bytes, zebin.size, &error);

        assert_string_equal(zebin_target_product(&program->target)->target, "tgllp");
    }
    memcpy(zebin.bytes + offsetof(Elf64_Ehdr, e_machine), &(uint16_t){EM_X86_64}, 2);
    assert_refused(zebin.bytes, zebin.size, "another machine");
    free(zebin.bytes);
}

TEST(damage_anywhere_gives_a_program_or_an_error)
{
    size_t size = read_sample("square-debug-bmg-26.zebin");
    unsigned seed = 1, refused = 0;

    for (int round = 0; round < 3000; round++) {
        size_t at = rand_r(&seed) % size;
        uint8_t original = file[at];
        struct error error = {0};
        CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};

        file[at] ^= 1 << rand_r(&seed) % 8;
        CLEANUP(program_free)
        struct program *program = zebin_archive_open(&archive, file, size, &error)
                                      ? program_decode(archive.members, &error)
                                      : NULL;
        assert_true(program || (error.kind != ERROR_NONE && *error.message));
        refused += !program;
        file[at] = original;
    }
    assert_in_range(refused, 100, 2900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_product_gets_its_member),
        cmocka_unit_test(another_product_is_refused_with_both_names),
        cmocka_unit_test(an_unknown_product_is_named_by_its_numbers),
        cmocka_unit_test(debug_builds_load),
        cmocka_unit_test(other_formats_get_the_command_that_makes_a_zebin),
        cmocka_unit_test(an_archive_of_patch_tokens_says_so),
        cmocka_unit_test(too_many_entries_are_refused),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_section_past_the_end_is_refused),
        cmocka_unit_test(the_elf_header_may_be_that_of_an_early_zebin),
        cmocka_unit_test(damage_anywhere_gives_a_program_or_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
