#include "fixture.h"

#define MAX_LAUNCHES 4096

/* What the decoder finds in a batch. */
struct findings {
    char commands[8][512]; /* their names, for the first launches */
    long values[MAX_LAUNCHES];
    uint64_t marks[MAX_LAUNCHES];
    bool flushes_l3[MAX_LAUNCHES]; /* with its mark, which is its last PIPE_CONTROL */
    uint64_t pause_flag;
    struct explain_item item;
    enum {
        ELSEWHERE,
        IN_PIPE_CONTROL,
        IN_CONDITIONAL_END
    } in;
};

static void note_item(void *context, const struct explain_item *item)
{
    struct findings *found = context;

    found->item = *item;
    found->in = strcmp(item->name, "PIPE_CONTROL") == 0     ? IN_PIPE_CONTROL
                : strstr(item->name, "CONDITIONAL") != NULL ? IN_CONDITIONAL_END
                                                            : ELSEWHERE;
    if (found->in == IN_PIPE_CONTROL)
        found->flushes_l3[item->launch] = false;
    if (item->kind == EXPLAIN_COMMAND && (size_t)item->launch < ARRAY_SIZE(found->commands)) {
        char *names = found->commands[item->launch];

        snprintf(names + strlen(names), sizeof(*found->commands) - strlen(names), "%s;",
                 item->name);
    }
}

static void note_field(void *context, const struct explain_field *field)
{
    struct findings *found = context;
    uint64_t number = strtoull(field->value, NULL, 0);

    assert_null(strstr(field->name, "unnamed"));
    if (strcmp(field->name, "+32 arg_byvalue value") == 0)
        found->values[found->item.launch] = number;
    else if (strcmp(field->name, "address") == 0 && found->in == IN_PIPE_CONTROL)
        found->marks[found->item.launch] = number;
    else if (strcmp(field->name, "address") == 0 && found->in == IN_CONDITIONAL_END)
        found->pause_flag = number;
    else if (strcmp(field->name, "data_cache_flush") == 0)
        found->flushes_l3[found->item.launch] = true;
}

static void note_nothing(UNUSED void *context)
{
}

/* All the launches have the job's kernel, and as many walkers as its latest. */
static const struct findings *end_and_decode(struct batch *batch, const struct job *job)
{
    static const struct launch *launches[MAX_LAUNCHES];
    static struct findings found;

    batch_end(batch);
    memset(&found, 0, sizeof(found));
    for (size_t i = 0; i < batch->launch_count; i++)
        launches[i] = &job->launch;
    batch_explain(batch, launches,
                  &(struct explain_visitor){note_item, note_field, note_nothing, &found});
    return &found;
}

static uint64_t *gpu_qword(const struct batch *batch, uint64_t address)
{
    assert_true(range_fits(address - BLOCK_ADDRESS, sizeof(uint64_t), batch->memory.size));
    return (uint64_t *)(batch->memory.map + (address - BLOCK_ADDRESS));
}

TEST(a_like_launch_sets_no_state)
{
    static const char *const expected[][2] = {
        {"tgllp", "MI_CONDITIONAL_BATCH_BUFFER_END;MEDIA_INTERFACE_DESCRIPTOR_LOAD;GPGPU_WALKER;"
                  "MEDIA_STATE_FLUSH;PIPE_CONTROL;"},
        {"dg2", "MI_CONDITIONAL_BATCH_BUFFER_END;COMPUTE_WALKER;PIPE_CONTROL;"},
        {"nvl-p", "MI_CONDITIONAL_BATCH_BUFFER_END;COMPUTE_WALKER_2;PIPE_CONTROL;"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        struct batch batch;
        struct job job;

        job_init(&job, expected[i][0]);
        begin_in_host_memory(&batch, &job, 64 * KIB);
        assert_true(batch_add(&batch, job_plan(&job, 64, 64, 1)));
        assert_true(batch_add(&batch, job_plan(&job, 1000, 40, 2)));
        assert_string_equal(end_and_decode(&batch, &job)->commands[1], expected[i][1]);
        job_finish(&job, &batch);
    }
}

/* The second launch has the trait, and so has the third; the fourth has not. */
static void check_change(const char *target, size_t member, uint32_t value, const char *command,
                         bool changes_back)
{
    struct batch batch;
    struct job job;

    job_init(&job, target);
    begin_in_host_memory(&batch, &job, 64 * KIB);

    const struct program_kernel plain = job.kernel;

    for (int i = 0; i < 4; i++) {
        job.kernel = plain;
        if (i == 1 || i == 2)
            memcpy((char *)&job.kernel + member, &value, value == 1 ? sizeof(bool) : sizeof(value));
        assert_true(batch_add(&batch, job_plan(&job, 64, 32, i)));
    }

    const struct findings *found = end_and_decode(&batch, &job);

    assert_non_null(strstr(found->commands[1], command));
    assert_null(strstr(found->commands[2], command));
    assert_int_equal(strstr(found->commands[3], command) != NULL, changes_back);
    job_finish(&job, &batch);
}

#define TRAIT(member) offsetof(struct program_kernel, member)

TEST(state_is_set_where_it_changes)
{
    check_change("skl", TRAIT(slm_bytes), 1024, "L3_CONTROL", true);
    check_change("skl", TRAIT(scratch_bytes), 4096, "STATE_BASE_ADDRESS", false);
    check_change("skl", TRAIT(has_image_fence), true, "CS_CHICKEN1", true);
    check_change("tgllp", TRAIT(scratch_bytes), 4096, "MEDIA_VFE_STATE", false);
    check_change("tgllp", TRAIT(disable_eu_fusion), true, "MEDIA_VFE_STATE", true);
    check_change("dg2", TRAIT(scratch_bytes), 4096, "CFE_STATE", false);
    check_change("dg2", TRAIT(grf_count), 256, "STATE_COMPUTE_MODE", true);
    check_change("dg2", TRAIT(has_dpas), true, "PIPELINE_SELECT", true);
    check_change("pvc", TRAIT(has_sync_buffer), true, "CFE_STATE", true);
    check_change("bmg", TRAIT(independent_forward_progress), true, "STATE_COMPUTE_MODE", true);
}

/* Each launch changes all the state that it can, so that it needs the most room. */
static const struct launch *plan_demanding(struct job *job, uint64_t local, int index)
{
    const struct hw_generation *generation = job->gpu.product->generation;
    bool odd = index % 2;

    job->kernel.scratch_bytes[0] = odd ? 1024 : 2048;
    job->kernel.slm_bytes = odd ? 1024 : 0;
    job->kernel.thread_scheduling = odd ? THREAD_SCHEDULING_AGE_BASED : THREAD_SCHEDULING_DEFAULT;
    job->kernel.grf_count = odd && generation->max_grf_count > 128 ? 256 : 128;
    job->kernel.has_images = job->kernel.has_image_fence = generation->has_images;
    job->kernel.has_dpas = odd && generation->has_dpas;
    job->program.l1_cache_policy = odd ? L1_CACHE_UNCACHED : L1_CACHE_DEFAULT;
    job_plan(job, 3 * local + 1, local, index);
    job->launch.memory[LAUNCH_MEMORY_SCRATCH].address += odd * GIB;
    return &job->launch;
}

TEST(a_full_block_keeps_every_launch_whole)
{
    static const uint64_t locals[] = {2, 100, 256};

    for (size_t product = 0; product < hw_product_count; product++)
        for (size_t i = 0; i < ARRAY_SIZE(locals); i++) {
            struct batch batch;
            struct job job;

            job_init(&job, hw_products[product].target);
            begin_in_host_memory(&batch, &job,
                                 batch_bytes_needed(plan_demanding(&job, locals[i], 0)) << i);
            while (batch_add(&batch, plan_demanding(&job, locals[i], batch.launch_count)))
                assert_true(batch.at.command <= batch.at.state);

            const struct findings *found = end_and_decode(&batch, &job);

            assert_true(batch.launch_count > 0 && batch.command_bytes % 8 == 0);
            for (size_t launch = 0; launch < batch.launch_count; launch++)
                assert_int_equal(found->values[launch], launch);
            job_finish(&job, &batch);
        }
}

TEST(binding_tables_stay_within_a_descriptor_s_reach)
{
    struct batch batch;
    struct job job;

    job_init(&job, "skl");
    begin_in_host_memory(&batch, &job, 2 * BATCH_MAX_BYTES);
    while (batch_add(&batch, job_plan(&job, 1, 1, batch.launch_count)))
        continue;
    assert_in_range(batch.launch_count, 512, 1024);
    assert_int_equal(end_and_decode(&batch, &job)->values[batch.launch_count - 1],
                     batch.launch_count - 1);
    job_finish(&job, &batch);
}

TEST(a_rewritten_batch_equals_a_fresh_one)
{

    for (size_t product = 0; product < hw_product_count; product++) {
        struct batch rewritten, fresh;
        struct batch_slot slots[3];
        struct job job;

        job_init(&job, hw_products[product].target);
        begin_in_host_memory(&rewritten, &job, 32 * KIB);
        begin_in_host_memory(&fresh, &job, 32 * KIB);
        for (int i = 0; i < 3; i++) {
            assert_true(batch_add(&rewritten, plan_demanding(&job, 40, i)));
            slots[i] = rewritten.last;
            assert_true(batch_add(&fresh, plan_demanding(&job, 40, i == 1 ? 7 : i)));
        }
        batch_end(&rewritten);
        batch_end(&fresh);

        assert_true(batch_rewrite(&rewritten, &slots[1], plan_demanding(&job, 40, 7)));
        assert_false(batch_rewrite(&rewritten, &slots[1], plan_demanding(&job, 40, 8)));
        assert_false(batch_rewrite(&rewritten, &slots[0], job_plan(&job, 40, 40, 9)));
        assert_memory_equal(rewritten.memory.map, fresh.memory.map, 32 * KIB);
        free(fresh.memory.map);
        job_finish(&job, &rewritten);
    }
}

TEST(l3_is_flushed_only_for_the_cpu_and_the_sampler)
{
    static const bool expected[] = {false, true, false, true, false, true};
    struct batch batch;
    struct job job;

    job_init(&job, "tgllp");
    begin_in_host_memory(&batch, &job, 64 * KIB);
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        job.kernel.has_images = i == 4;
        assert_true(batch_add(&batch, job_plan(&job, 64, 64, 0)));
        if (i == 1)
            batch_flush(&batch);
    }
    assert_memory_equal(end_and_decode(&batch, &job)->flushes_l3, expected, sizeof expected);
    job_finish(&job, &batch);
}

TEST(progress_follows_the_marks)
{
    const uint64_t wrap = UINT64_C(1) << 36;
    struct batch batch;
    struct job job;

    job_init(&job, "tgllp");
    begin_in_host_memory(&batch, &job, 64 * KIB);
    for (int i = 0; i < 7; i++)
        assert_true(batch_add(&batch, job_plan(&job, 64, 64, i)));

    const struct findings *found = end_and_decode(&batch, &job);

    /* The third launch ends just as the counter wraps. */
    for (size_t i = 0; i < 7; i++) {
        assert_int_equal(batch_read_progress(&batch).finished_launches, i);
        assert_false(batch_read_progress(&batch).ended);
        *gpu_qword(&batch, found->marks[i]) = (wrap - 20 + 10 * i) % wrap;
        if (i)
            assert_int_equal(batch_launch_ticks(&batch, i), 10);
    }
    assert_true(batch_read_progress(&batch).ended);
    assert_int_equal(batch_read_progress(&batch).device_ticks,
                     (batch_launch_ticks(&batch, 0) + 60) % wrap);

    assert_true(*gpu_qword(&batch, found->pause_flag) > 0);
    batch_request_pause(&batch);
    assert_int_equal(*gpu_qword(&batch, found->pause_flag), 0);
    assert_null(strstr(found->commands[0], "CONDITIONAL"));

    batch_rewind(&batch);
    assert_true(*gpu_qword(&batch, found->pause_flag) > 0);
    assert_int_equal(batch_read_progress(&batch).finished_launches, 0);
    job_finish(&job, &batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_like_launch_sets_no_state),
        cmocka_unit_test(state_is_set_where_it_changes),
        cmocka_unit_test(a_full_block_keeps_every_launch_whole),
        cmocka_unit_test(binding_tables_stay_within_a_descriptor_s_reach),
        cmocka_unit_test(a_rewritten_batch_equals_a_fresh_one),
        cmocka_unit_test(l3_is_flushed_only_for_the_cpu_and_the_sampler),
        cmocka_unit_test(progress_follows_the_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
