/* SPDX-License-Identifier: MIT */
/* Building a job, and what comes back from it. */
#include "client/library/rig.h"

#include <math.h>
#include <stdio.h>

TEST(small_and_large_data_go_both_ways_and_a_job_runs_again)
{
    for (size_t count = SMALL; count <= LARGE; count *= LARGE / SMALL) {
        CLEANUP(free) int *from = counting(count);
        CLEANUP(free) int *to = counting(count);
        struct zebind_job *job = job_that_adds(count, 5);

        add_own_buffers(job, from, to, count);
        ASSERT_OK(zebind_job_run(job));
        assert_counts_from(to, count, 5);
        memcpy(from, to, count * sizeof *to);
        ASSERT_OK(zebind_job_run(job));
        assert_counts_from(to, count, 10);
        assert_string_equal(zebind_job_device(job), "soft-tgllp");
        zebind_job_free(job);
    }
}

TEST(a_prepared_run_is_replayed_with_changes)
{
    struct zebind_job *job = job_for("add", 1);
    struct zebind_prepared *prepared;
    int totals[2];

    ASSERT_OK(zebind_create_buffer(zebind, "totals", NULL, sizeof totals));
    zebind_job_arg_buffer(job, "totals", 0);
    zebind_job_arg_buffer(job, "totals", 0);
    zebind_job_arg_integer(job, 1);
    ASSERT_OK(zebind_job_prepare(job, &prepared));
    zebind_job_free(job);

    struct zebind_job *plain = zebind_job_new_replay(prepared, 3);
    struct zebind_job *changed = zebind_job_new_replay(prepared, 2);
    zebind_job_change_argument(changed, 0, 2);
    zebind_job_arg_integer(changed, 100);
    zebind_job_change_sizes(changed, 0, 1, (uint64_t[]){2}, NULL, NULL);
    zebind_job_add_read(plain, "totals", totals, sizeof totals);
    ASSERT_OK(zebind_job_run(changed) ?: zebind_job_run(plain));
    assert_int_equal(totals[0], 203);
    assert_int_equal(totals[1], 200);

    assert_int_equal(zebind_release_program(program), ZEBIND_ERROR_INVALID_JOB);
    ASSERT_OK(zebind_release_prepared(prepared) ?: zebind_release_program(program));
    zebind_job_free(plain);
    zebind_job_free(changed);
}

TEST(a_job_reports_its_first_mistake_when_it_is_run)
{
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_zebin_file(job, "absent.zebin");
    zebind_job_arg_integer(job, 1);
    zebind_job_add_buffer(job, "\xff", NULL, 1);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_SYSTEM);
    assert_non_null(strstr(zebind_error_message(zebind), "absent.zebin"));
    zebind_job_free(job);

    job = zebind_job_new(NULL);
    zebind_job_add_dispatch(job, "k", 1, NULL, NULL, NULL);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_SYSTEM);
}

TEST(a_read_takes_the_start_of_a_buffer_and_no_more)
{
    const size_t counts[] = {0, 1, LARGEST_INLINE, SMALLEST_STAGED, 3 * LARGEST_INLINE};
    const size_t whole = 4 * LARGEST_INLINE;
    CLEANUP(free) int *from = counting(whole);
    CLEANUP(free) int *own = counting(whole);
    CLEANUP(free) int *lasting = counting(whole);

    ASSERT_OK(zebind_create_buffer(zebind, "from", from, whole * sizeof(int)));
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        struct zebind_job *job = job_that_adds(whole, 7);

        memset(own, -1, whole * sizeof(int));
        memset(lasting, -1, whole * sizeof(int));
        zebind_job_add_buffer(job, "to", NULL, whole * sizeof(int));
        zebind_job_add_read(job, "to", own, counts[i] * sizeof(int));
        zebind_job_add_read(job, "from", lasting, counts[i] * sizeof(int));
        ASSERT_OK(run_once(job));
        assert_counts_from(own, counts[i], 7);
        assert_counts_from(lasting, counts[i], 0);
        assert_int_equal(own[counts[i]], -1);
        assert_int_equal(lasting[counts[i]], -1);
    }
}

TEST(four_bytes_of_a_large_buffer_cost_four_bytes)
{
    struct zebind_job *job = job_that_adds(1, 2);
    int from = -1, to = -1;

    ASSERT_OK(zebind_create_buffer(zebind, "from", NULL, 64 * MIB));
    zebind_job_add_buffer(job, "to", NULL, 64 * MIB);
    zebind_job_add_read(job, "from", &from, sizeof from);
    zebind_job_add_read(job, "to", &to, sizeof to);

    /* What comes in a reply passes through jansson; anything else needs a memfd. */
    int descriptors = count_descriptors();
    json_heap.total_bytes = 0;
    ASSERT_OK(zebind_job_submit(job, NULL, NULL));
    assert_int_equal(count_descriptors(), descriptors);
    ASSERT_OK(zebind_job_wait(job));
    assert_in_range(json_heap.total_bytes, 1, 64 * KIB);
    assert_int_equal(from, 0);
    assert_int_equal(to, 2);
    zebind_job_free(job);
}

TEST(a_read_past_the_end_refuses_the_whole_job)
{
    static int values[SMALLEST_STAGED];
    const uint64_t sizes[] = {2 * sizeof(int), sizeof values, UINT64_MAX};

    ASSERT_OK(zebind_create_buffer(zebind, "count", NULL, sizeof(int)));
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        struct zebind_job *job = job_that_counts("count");

        zebind_job_add_read(job, "count", values, sizes[i]);
        assert_int_equal(run_once(job), ZEBIND_ERROR_INVALID_JOB);
        assert_string_equal(zebind_error_subject(zebind), "read[0]");
    }
    assert_int_equal(first_int_of("count"), 0);
}

TEST(each_kind_of_argument_reaches_the_kernel)
{
    struct zebind_job *job = job_for("store_ulong", 1);
    const struct {
        char tag;
        _Alignas(8) float place[2];
        short count;
    } record = {1, {2.5f, -3}, 4};
    uint64_t wide;
    float real, fields[4];
    int pointed[2], order[4] = {1, 2, 3, 4};

    zebind_job_arg_buffer(job, "wide", 0);
    zebind_job_arg_integer(job, -2);
    zebind_job_add_dispatch(job, "store_real", 1, (uint64_t[]){1}, NULL, NULL);
    zebind_job_arg_buffer(job, "real", 0);
    zebind_job_arg_real(job, -0.1);
    zebind_job_add_dispatch(job, "store_record", 1, (uint64_t[]){1}, NULL, NULL);
    zebind_job_arg_buffer(job, "fields", 0);
    zebind_job_arg_bytes(job, &record, sizeof record);
    zebind_job_add_dispatch(job, "reverse", 1, (uint64_t[]){4}, (uint64_t[]){4}, NULL);
    zebind_job_arg_buffer(job, "order", 0);
    zebind_job_arg_local(job, sizeof order);
    for (unsigned i = 0; i < ARRAY_SIZE(pointed); i++) {
        zebind_job_add_dispatch(job, "is_null", 1, (uint64_t[]){1}, NULL, NULL);
        zebind_job_arg_buffer(job, "pointed", i * sizeof(int));
        zebind_job_arg_buffer(job, i ? "order" : NULL, sizeof(int));
    }
    const struct {
        const char *name;
        void *bytes;
        size_t size;
    } buffers[] = {{"wide", &wide, sizeof wide},
                   {"real", &real, sizeof real},
                   {"fields", fields, sizeof fields},
                   {"order", order, sizeof order},
                   {"pointed", pointed, sizeof pointed}};
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
        zebind_job_add_buffer(job, buffers[i].name, buffers[i].bytes == order ? order : NULL,
                              buffers[i].size);
        zebind_job_add_read(job, buffers[i].name, buffers[i].bytes, buffers[i].size);
    }
    ASSERT_OK(run_once(job));
    assert_int_equal(wide, UINT64_MAX - 1);
    assert_true(real == -0.1f);
    assert_memory_equal(fields, ((float[]){1, 2.5f, -3, 4}), sizeof fields);
    assert_memory_equal(order, ((int[]){4, 3, 2, 1}), sizeof order);
    assert_memory_equal(pointed, ((int[]){-1, 3}), sizeof pointed);
}

static float sample_ramp(bool normalized, const char *addressing, const char *filter, float x)
{
    struct zebind_job *job = job_for("sample", 1);
    float ramp[] = {10, 20, 30, 40}, pixel[4];

    zebind_job_add_image(job, "ramp", "image2d", "r", "float", (uint64_t[]){4, 1}, ramp,
                         sizeof ramp);
    zebind_job_add_buffer(job, "pixel", NULL, sizeof pixel);
    zebind_job_arg_buffer(job, "ramp", 0);
    zebind_job_arg_sampler(job, normalized, addressing, filter);
    zebind_job_arg_bytes(job, (float[]){x, 0.5f}, 2 * sizeof(float));
    zebind_job_arg_buffer(job, "pixel", 0);
    zebind_job_add_read(job, "pixel", pixel, sizeof pixel);
    ASSERT_OK(run_once(job));
    return pixel[0];
}

TEST(an_image_is_read_as_its_sampler_says)
{
    assert_true(sample_ramp(false, "clamp_to_edge", "nearest", 9) == 40);
    assert_true(sample_ramp(false, "clamp_to_edge", "linear", 1) == 15);
    assert_true(sample_ramp(true, "repeat", "nearest", 1.375f) == 20);
}

TEST(described_images_and_samplers_have_levels)
{
    const struct zebind_image image = {"image2d",  "r",         "float",
                                       .width = 2, .height = 1, .levels = 2};
    const struct zebind_sampler sampler = {.limits_lod = true, .min_lod = 1, .max_lod = INFINITY};
    float levels[] = {10, 20, 30}, pixel[4];

    ASSERT_OK(zebind_create_described_image(zebind, "lasting", &image, sizeof levels));
    ASSERT_OK(zebind_write_buffer(zebind, "lasting", 0, levels, sizeof levels));
    for (int is_own = 0; is_own <= 1; is_own++) {
        struct zebind_job *job = job_for("sample", 1);

        zebind_job_add_described_image(job, "own", &image, (float[]){1, 2, 3}, sizeof levels);
        zebind_job_add_buffer(job, "pixel", NULL, sizeof pixel);
        zebind_job_arg_buffer(job, is_own ? "own" : "lasting", 0);
        zebind_job_arg_described_sampler(job, &sampler);
        zebind_job_arg_bytes(job, (float[]){0.5f, 0.5f}, 2 * sizeof(float));
        zebind_job_arg_buffer(job, "pixel", 0);
        zebind_job_add_read(job, "pixel", pixel, sizeof pixel);
        ASSERT_OK(run_once(job));
        assert_true(pixel[0] == (is_own ? 3 : 30));
    }
}

TEST(the_latest_zebin_counts_from_memory_or_a_file)
{
    size_t size;
    CLEANUP(free) void *zebin = read_file("worker.zebin", &size);
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_add_dispatch(job, "say", 1, (uint64_t[]){1}, NULL, NULL);
    zebind_job_arg_integer(job, 5);
    zebind_job_set_zebin_file(job, "k.zebin");
    zebind_job_set_zebin(job, zebin, size);
    ASSERT_OK(zebind_job_run(job));
    assert_string_equal(zebind_job_printf_output(job), "said 5\n");
    zebind_job_set_zebin_file(job, "k.zebin");
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(zebind_job_printf_output(job), "");

    /* The file is opened when it is named. */
    assert_int_equal(link("worker.zebin", "gone.zebin"), 0);
    zebind_job_set_zebin_file(job, "gone.zebin");
    assert_int_equal(unlink("gone.zebin"), 0);
    ASSERT_OK(run_once(job));
}

static void append_text(const char *text, void *stream)
{
    fputs(text, stream);
}

static void append_hint(const char *code, const char *message, int64_t dispatch, void *stream)
{
    assert_true(*message);
    fprintf(stream, "%s at %d\n", code, (int)dispatch);
}

static void append_sizes(int64_t dispatch, const uint64_t *local, uint64_t device_ns, void *stream)
{
    assert_true(device_ns > 0);
    fprintf(stream, "%d ran as %d %d %d\n", (int)dispatch, (int)local[0], (int)local[1],
            (int)local[2]);
}

TEST(callbacks_tell_of_hints_output_and_progress)
{
    struct zebind_job *job = job_for("nothing", 1);
    struct zebind_program *other;
    char log[512] = "";
    FILE *stream = fmemopen(log, sizeof log, "w");

    ASSERT_OK(zebind_load_file(zebind, "worker.zebin", NULL, &other));
    zebind_job_add_dispatch(job, "say", 2, (uint64_t[]){1, 2}, (uint64_t[]){1, 2}, NULL);
    zebind_job_set_dispatch_program(job, other);
    zebind_job_arg_integer(job, 8);
    zebind_job_on_printf(job, append_text, stream);
    zebind_job_on_hint(job, append_hint, stream);
    zebind_job_on_finished(job, append_sizes, stream);
    ASSERT_OK(zebind_job_run(job));
    fclose(stream);
    ASSERT_CONTAINS(log, "group-size-chosen at 0\n");
    ASSERT_CONTAINS(log, "said 8\nsaid 8\n");
    ASSERT_CONTAINS(log, "0 ran as 1 1 1\n");
    ASSERT_CONTAINS(log, "1 ran as 1 2 1\n");
    assert_string_equal(zebind_job_printf_output(job), "");
    assert_true(zebind_job_device_ns(job) > 0);
    zebind_job_free(job);
}

TEST(a_timeout_names_the_dispatch_and_the_connection_lives_on)
{
    struct zebind_job *job = endless_job();

    zebind_job_set_timeout_ms(job, 20);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_TIMED_OUT);
    assert_int_equal(zebind_error_dispatch(zebind), 0);
    ASSERT_CONTAINS(zebind_error_message(zebind), "20 ms");
    assert_null(zebind_job_device(job));
    assert_int_equal(zebind_job_device_ns(job), 0);

    zebind_job_set_timeout_ms(job, UINT64_MAX);
    assert_int_equal(run_once(job), ZEBIND_ERROR_LIMIT_EXCEEDED);
    assert_string_equal(zebind_error_subject(zebind), "timeout");
    assert_int_equal(zebind_error_dispatch(zebind), -1);
    ASSERT_OK(run_once(job_for("nothing", 1)));
}

TEST(a_job_that_cannot_be_submitted_keeps_no_earlier_result)
{
    struct zebind_job *job = job_for("nothing", 1);

    assert_int_equal(zebind_job_wait(job), ZEBIND_ERROR_USAGE);
    ASSERT_OK(zebind_job_run(job));
    zebind_job_add_buffer(job, "twice", NULL, 1);
    zebind_job_add_buffer(job, "twice", NULL, 1);
    assert_int_equal(zebind_job_submit(job, NULL, NULL), ZEBIND_ERROR_INVALID_JOB);
    assert_int_equal(zebind_job_wait(job), ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(zebind_error_message(zebind), "'twice' is added twice");
    assert_null(zebind_job_device(job));
    zebind_job_free(job);
}

/* More times than a call may have changes. */
TEST(a_replay_can_be_changed_again_and_again)
{
    enum {
        CHANGES = 40000
    };
    struct zebind_job *job = job_that_counts("totals");
    struct zebind_prepared *prepared;
    int totals[4];

    ASSERT_OK(zebind_create_buffer(zebind, "totals", NULL, sizeof totals));
    ASSERT_OK(zebind_job_prepare(job, &prepared));
    zebind_job_free(job);
    job = zebind_job_new_replay(prepared, 1);
    zebind_job_change_sizes(job, 0, 1, NULL, NULL, (uint64_t[]){1});
    for (int i = 1; i <= CHANGES; i++) {
        zebind_job_change_argument(job, 0, 2);
        zebind_job_arg_integer(job, i);
        zebind_job_change_sizes(job, 0, 1, (uint64_t[]){i < CHANGES ? 1 : 2}, NULL, NULL);
    }
    zebind_job_add_read(job, "totals", totals, sizeof totals);
    ASSERT_OK(run_once(job));
    assert_memory_equal(totals, ((int[]){0, CHANGES, CHANGES, 0}), sizeof totals);
}

TEST(a_job_is_explained_and_not_run)
{
    struct zebind_job *job = job_that_counts("count");
    CLEANUP(free) char *reply = NULL;
    int count = -1;

    ASSERT_OK(zebind_create_buffer(zebind, "count", NULL, sizeof count));
    zebind_job_add_read(job, "count", &count, sizeof count);
    zebind_job_set_timeout_ms(job, 1000);
    ASSERT_OK(zebind_job_explain(job, &reply));
    ASSERT_CONTAINS(reply, "\"target\":\"tgllp\"");
    ASSERT_CONTAINS(reply, "GPGPU_WALKER");
    assert_int_equal(count, -1);
    assert_int_equal(first_int_of("count"), 0);
    zebind_job_free(job);
}

static void count_finding(const struct zebind_finding *finding, void *userdata)
{
    assert_string_equal(finding->kind, "out-of-bounds");
    assert_string_equal(finding->kernel, "add");
    assert_null(finding->file);
    ASSERT_CONTAINS(finding->json, "\"workItem\":[4]");
    ASSERT_CONTAINS(finding->text, finding->message);
    *(uint64_t *)userdata += finding->count;
}

TEST(a_job_is_checked_and_counted_if_it_asks)
{
    CLEANUP(free) int *numbers = counting(SMALL);
    struct zebind_job *job = job_that_adds(SMALL + 1, 5);
    uint64_t count = 0;

    add_own_buffers(job, numbers, numbers, SMALL);
    zebind_job_on_finding(job, count_finding, &count);
    zebind_job_set_counting(job, true);
    ASSERT_OK(zebind_job_run(job));
    assert_int_equal(count, 2);
    CLEANUP(free) char *details = zebind_job_details(job);
    ASSERT_CONTAINS(details, "\"global\":{\"readBytes\":20,\"writtenBytes\":20");

    zebind_job_on_finding(job, NULL, NULL);
    zebind_job_set_counting(job, false);
    ASSERT_OK(zebind_job_run(job));
    CLEANUP(free) char *none = zebind_job_details(job);
    assert_string_equal(none, "{}");
    zebind_job_free(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED(small_and_large_data_go_both_ways_and_a_job_runs_again),
        CONNECTED(a_prepared_run_is_replayed_with_changes),
        CONNECTED(a_job_reports_its_first_mistake_when_it_is_run),
        CONNECTED(a_read_takes_the_start_of_a_buffer_and_no_more),
        CONNECTED(four_bytes_of_a_large_buffer_cost_four_bytes),
        CONNECTED(a_read_past_the_end_refuses_the_whole_job),
        CONNECTED(each_kind_of_argument_reaches_the_kernel),
        CONNECTED(an_image_is_read_as_its_sampler_says),
        CONNECTED(described_images_and_samplers_have_levels),
        CONNECTED(the_latest_zebin_counts_from_memory_or_a_file),
        CONNECTED(callbacks_tell_of_hints_output_and_progress),
        CONNECTED(a_timeout_names_the_dispatch_and_the_connection_lives_on),
        CONNECTED(a_job_that_cannot_be_submitted_keeps_no_earlier_result),
        CONNECTED(a_replay_can_be_changed_again_and_again),
        CONNECTED(a_job_is_explained_and_not_run),
        CONNECTED(a_job_is_checked_and_counted_if_it_asks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
