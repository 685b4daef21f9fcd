/* SPDX-License-Identifier: MIT */
/* The lower layer, from one thread. */
#include "client/library/context_rig.h"

#include <sys/wait.h>

#include "base/clock.h"

#define MAPPED ZEBIND_BUFFER_MAPPED
#define ADDRESSED ZEBIND_BUFFER_ADDRESSED

DEFINE_CLEANUP(struct zebind_buffer *, zebind_buffer_free)
DEFINE_CLEANUP(struct zebind_queue *, zebind_queue_free)
#define WITH_BUFFER CLEANUP(zebind_buffer_free) struct zebind_buffer *
#define WITH_QUEUE CLEANUP(zebind_queue_free) struct zebind_queue *

#define APPEND(buffer, digit) LAUNCH("append_digit", 1, BUFFER(buffer), VALUE(uint32_t, digit))

static void replace_queue(const struct zebind_queue_info *info)
{
    zebind_queue_free(queue);
    queue = new_queue(info);
}

TEST(each_kind_of_argument_reaches_the_kernel)
{
    WITH_BUFFER out = new_buffer(64, MAPPED);
    const struct zebind_argument arguments[] = {
        {ZEBIND_ARGUMENT_BUFFER, out, .offset = 16, .size = 4},
        VALUE(float, 0.5F),
        {ZEBIND_ARGUMENT_LOCAL, .size = 64},
        {ZEBIND_ARGUMENT_VALUE, .pointer = (uint8_t[]){1, 2, 3, 40}, .size = 4},
    };
    const struct zebind_launch launch = {module,    kernel_index("shapes"), 2, {8, 2}, {0}, {8, 2},
                                         arguments, ARRAY_SIZE(arguments)};

    assert_int_equal(run_task(TASK({.launch = &launch})), 0);
    assert_float_equal(((float *)zebind_buffer_pointer(out))[4], 40.5, 0);

    words_of(out)[0] = 1;
    assert_int_equal(
        run_task(TASK(LAUNCH("locate", 1, BUFFER(out), {.kind = ZEBIND_ARGUMENT_NULL}))), 0);
    assert_int_equal(*(uint64_t *)zebind_buffer_pointer(out), 0);
}

TEST(images_are_filled_sampled_and_copied)
{
    const struct zebind_image shape = {"image2d", "r", "unsigned_int32", .width = 4, .height = 2};
    WITH_BUFFER bytes = new_buffer(32, MAPPED);
    WITH_BUFFER in = NULL;
    WITH_BUFFER out = NULL;

    MUST(
        !zebind_buffer_create(context, &(struct zebind_buffer_info){.image = &shape}, &in, &error));
    MUST(!zebind_buffer_create(context, &(struct zebind_buffer_info){.image = &shape}, &out,
                               &error));

    const struct zebind_argument arguments[] = {
        BUFFER(in),
        BUFFER(out),
        {ZEBIND_ARGUMENT_SAMPLER, .sampler.addressing = ZEBIND_ADDRESSING_CLAMP}};
    const struct zebind_command commands[] = {
        {.fill = &(struct zebind_fill){{in, .origin = {1, 1}}, {8, 1, 1}, &(uint32_t){6}, 4}},
        {.launch =
             &(struct zebind_launch){
                 module, kernel_index("brighten"), 2, {4, 2}, .arguments = arguments, 3}},
        {.copy = &(struct zebind_copy){{.buffer = bytes}, {.buffer = out}, {16, 2, 1}}},
    };
    assert_int_equal(
        run_task(&(struct zebind_task){commands, .command_count = ARRAY_SIZE(commands)}), 0);
    assert_memory_equal(words_of(bytes), ((uint32_t[]){1, 1, 1, 1, 1, 7, 7, 1}), 32);
}

TEST(a_view_keeps_the_memory_of_its_parent)
{
    struct zebind_buffer *parent = new_buffer(256, 0);
    WITH_BUFFER out = new_buffer(4, MAPPED);
    WITH_BUFFER view = NULL;
    const struct zebind_buffer_info info = {.size = 4, .parent = parent, .offset = 128};

    MUST(!zebind_buffer_create(context, &info, &view, &error));
    submit(queue, TASK(LAUNCH("add", 64, BUFFER(parent), VALUE(uint32_t, 3)), .held = true));
    zebind_buffer_free(parent);
    assert_null(zebind_buffer_pointer(view));
    MUST(!zebind_queue_signal(queue, 1, &error));
    submit(queue, TASK(APPEND(view, 4)));

    const struct zebind_copy copy = {{.buffer = out}, {.buffer = view}, {4, 1, 1}};
    assert_int_equal(run_task(TASK({.copy = &copy})), 0);
    assert_int_equal(*words_of(out), 34);
}

TEST(an_addressed_buffer_is_where_the_client_has_it)
{
    WITH_BUFFER out = new_buffer(8, MAPPED | ADDRESSED);
    WITH_BUFFER unmapped = new_buffer(100, ADDRESSED);
    const char *inside = (char *)zebind_buffer_pointer(unmapped) + 40;

    assert_int_equal(run_task(TASK(LAUNCH("locate", 1, BUFFER(out),
                                          {ZEBIND_ARGUMENT_ADDRESS, .pointer = inside}))),
                     0);
    assert_int_equal(*(uint64_t *)zebind_buffer_pointer(out), (uintptr_t)inside);
    assert_int_equal(run_task(TASK(LAUNCH("poke", 1, VALUE(uint64_t, (uintptr_t)words_of(out))))),
                     0);
    assert_int_equal(*words_of(out), 1);
}

TEST(addresses_that_a_task_still_uses_are_not_given_again)
{
    uint64_t last = 0;

    for (int i = 0; i < 40; i++) {
        WITH_BUFFER buffer = new_buffer(4096, MAPPED | ADDRESSED);

        last = submit(queue, TASK(APPEND(buffer, 1), .held = true));
    }
    MUST(!zebind_queue_signal(queue, last, &error));
    assert_int_equal(zebind_queue_wait(queue, last, FOR_EVER, &error), 0);
}

TEST(a_task_waits_for_its_signal_and_for_other_queues)
{
    WITH_BUFFER data = new_buffer(4, MAPPED);
    WITH_QUEUE other = new_queue(NULL);
    const struct zebind_point first = {queue, submit(queue, TASK(APPEND(data, 1), .held = true))};

    submit(other, TASK(APPEND(data, 2), &first, 1));
    assert_int_equal(zebind_queue_wait(other, 1, 0, &error), ZEBIND_PENDING);
    assert_int_equal(zebind_queue_wait(other, 1, 20 * NS_PER_MS, &error), ZEBIND_PENDING);
    assert_int_equal(zebind_queue_ended(other), 0);
    MUST(!zebind_queue_signal(queue, 1, &error));
    assert_int_equal(zebind_queue_wait(other, 1, FOR_EVER, &error), 0);
    assert_int_equal(zebind_queue_ended(other), 1);
    assert_int_equal(*words_of(data), 12);
    assert_int_equal(zebind_queue_wait(other, 2, 0, &error), ZEBIND_ERROR_USAGE);
}

TEST(a_fault_costs_one_queue_and_is_the_status_of_all_its_later_tasks)
{
    WITH_BUFFER data = new_buffer(4, MAPPED);
    const struct zebind_command commands[] = {APPEND(data, 2),
                                              LAUNCH("poke", 1, VALUE(uint64_t, UNMAPPED_ADDRESS))};

    submit(queue, TASK(APPEND(data, 1)));
    submit(queue, &(struct zebind_task){commands, .command_count = 2});
    assert_int_equal(run_task(TASK(APPEND(data, 3))), ZEBIND_ERROR_FAULT);
    assert_int_equal(error.sequence, 2);
    assert_int_equal(error.command, 1);
    ASSERT_CONTAINS(error.message, "poke");
    assert_int_equal(zebind_queue_wait(queue, 1, 0, NULL), 0);
    assert_int_equal(zebind_queue_wait(queue, 2, 0, NULL), ZEBIND_ERROR_FAULT);

    replace_queue(NULL);
    assert_int_equal(run_task(TASK(APPEND(data, 4))), 0);
    assert_int_equal(*words_of(data), 124);
}

TEST(a_task_that_the_daemon_refuses_names_its_field)
{
    WITH_BUFFER data = new_buffer(4, MAPPED);

    submit(queue, TASK(APPEND(data, 1)));
    assert_int_equal(run_task(TASK(LAUNCH("add", 1, BUFFER(data), VALUE(uint64_t, 1)))),
                     ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(error.subject, "commands[0].dispatch.args[1]");
    assert_int_equal(zebind_queue_wait(queue, 1, FOR_EVER, &error), 0);
    assert_int_equal(*words_of(data), 1);
}

TEST(mistakes_that_cannot_be_sent_are_refused_at_once)
{
    WITH_BUFFER data = new_buffer(4, 0);
    const struct zebind_command mistakes[] = {
        {0},
        {.launch = &(struct zebind_launch){module, 1000, .dimensions = 1}},
        {.launch = &(struct zebind_launch){module, .dimensions = 4}},
        {.launch = &(struct zebind_launch){module, 0, 2, {1, 1}, .local = {1, 0}}},
        LAUNCH("add", 1, BUFFER(NULL)),
        LAUNCH("add", 1, {ZEBIND_ARGUMENT_VALUE, .size = 4}),
        LAUNCH("add", 1, {ZEBIND_ARGUMENT_SAMPLER, .sampler.addressing = 99}),
        LAUNCH("add", 1, {.kind = 99}),
        {.copy = &(struct zebind_copy){.to = {.buffer = data}}},
    };

    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        assert_int_equal(zebind_queue_submit(queue, TASK(mistakes[i]), NULL, &error),
                         ZEBIND_ERROR_INVALID_JOB);
        assert_string_equal(error.subject, "commands[0]");
    }
    assert_int_equal(run_task(TASK(APPEND(data, 1), &(struct zebind_point){queue, 1}, 1)),
                     ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(error.subject, "after[0]");
    assert_int_equal(submit(queue, &(struct zebind_task){0}), 1);
}

TEST(a_timeout_and_a_cancel_each_stop_a_kernel)
{
    WITH_BUFFER flags = new_buffer(8, MAPPED);

    assert_int_equal(run_task(TASK(LAUNCH("hold", 1, BUFFER(flags)), .timeout_ms = 20)),
                     ZEBIND_ERROR_TIMED_OUT);
    replace_queue(NULL);
    submit(queue, TASK(LAUNCH("hold", 1, BUFFER(flags))));
    assert_int_equal(zebind_queue_cancel(queue, &error), 0);
    assert_int_equal(zebind_queue_wait(queue, 1, FOR_EVER, &error), ZEBIND_ERROR_CANCELLED);
}

struct listener {
    char text[64];
    volatile uint32_t *flags;
};

static void listen_and_let_go(const char *text, void *userdata)
{
    struct listener *listener = userdata;
    const size_t length = strlen(listener->text);

    snprintf(listener->text + length, sizeof listener->text - length, "%s", text);
    listener->flags[0] = 1;
}

TEST(printf_comes_while_the_kernel_runs_and_before_the_wait_returns)
{
    WITH_BUFFER flags = new_buffer(64, MAPPED);
    struct listener listener = {.flags = words_of(flags)};

    replace_queue(&(struct zebind_queue_info){listen_and_let_go, .userdata = &listener});
    assert_int_equal(run_task(TASK(LAUNCH("say_and_hold", 1, BUFFER(flags)))), 0);
    assert_string_equal(listener.text, "holding 7\nlet go\n");
}

static void keep_finding(const struct zebind_finding *finding, void *userdata)
{
    char *text = userdata;

    snprintf(text + strlen(text), KIB - strlen(text), "%s", finding->text);
}

TEST(a_queue_that_checks_tells_of_each_place_once_before_the_wait_returns)
{
    WITH_BUFFER data = new_buffer(16, MAPPED | ZEBIND_BUFFER_UNINITIALIZED);
    char text[KIB] = "";

    replace_queue(&(struct zebind_queue_info){.on_finding = keep_finding, .userdata = text});
    memset(words_of(data), 0, 12);
    assert_int_equal(run_task(TASK(LAUNCH("add", 3, BUFFER(data), VALUE(uint32_t, 1)))), 0);
    assert_string_equal(text, "");

    assert_int_equal(run_task(TASK(LAUNCH("add", 4, BUFFER(data), VALUE(uint32_t, 0)))), 0);
    assert_non_null(strstr(text, "uninitialized: work-item (3) of kernel \"add\""));
    text[0] = '\0';
    assert_int_equal(run_task(TASK(LAUNCH("add", 4, BUFFER(data), VALUE(uint32_t, 0)))), 0);
    assert_string_equal(text, "");
}

TEST(times_are_in_order_and_by_our_clock)
{
    WITH_BUFFER data = new_buffer(4, 0);
    struct zebind_times times[3] = {0};
    uint64_t earliest_ns = monotonic_ns();

    for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
        submit(queue, TASK(APPEND(data, 1), .times = &times[i]));
        submit(queue, TASK(APPEND(data, 1)));
    }
    assert_int_equal(zebind_queue_wait(queue, 6, FOR_EVER, &error), 0);
    for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
        assert_in_range(times[i].start_ns, earliest_ns, times[i].end_ns);
        earliest_ns = times[i].start_ns;
    }
    assert_true(times[2].end_ns <= monotonic_ns());
}

TEST(a_task_too_long_for_the_ring_keeps_its_place)
{
    WITH_BUFFER data = new_buffer(4, MAPPED);
    const struct zebind_command add = LAUNCH("add", 1, BUFFER(data), VALUE(uint32_t, 1));
    struct zebind_command commands[500];

    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        commands[i] = add;
    submit(queue, TASK(APPEND(data, 7)));
    submit(queue, &(struct zebind_task){commands, .command_count = ARRAY_SIZE(commands)});
    assert_int_equal(run_task(TASK(APPEND(data, 9))), 0);
    assert_int_equal(*words_of(data), 5079);
}

TEST(a_queue_gets_no_further_ahead_than_its_depth_unless_a_task_is_held)
{
    const uint64_t many = ZEBIND_QUEUE_DEPTH + 100;
    const struct zebind_task empty = {0};

    for (uint64_t i = 0; i < many; i++)
        assert_true(submit(queue, &empty) <= zebind_queue_ended(queue) + ZEBIND_QUEUE_DEPTH);

    const uint64_t held = submit(queue, &(struct zebind_task){.held = true});
    for (uint64_t i = 0; i < many; i++)
        submit(queue, &empty);
    assert_true(zebind_queue_ended(queue) < held);
    MUST(!zebind_queue_signal(queue, held, &error));
    assert_int_equal(zebind_queue_wait(queue, held + many, FOR_EVER, &error), 0);
}

TEST(queues_can_be_made_for_ever_but_not_too_many_at_once)
{
    struct zebind_queue *others[64];

    for (int round = 0; round < 2; round++) {
        size_t count = 0;

        while (!zebind_queue_create(context, NULL, &others[count], &error)) {
            assert_int_equal(zebind_queue_ended(others[count]), 0);
            submit(others[count], &(struct zebind_task){0});
            assert_int_equal(zebind_queue_wait(others[count++], 1, FOR_EVER, &error), 0);
        }
        assert_string_equal(error.subject, "queues");
        assert_int_equal(count, 63);
        while (count)
            zebind_queue_free(others[--count]);
    }
}

TEST(bad_buffers_modules_and_devices_are_refused)
{
    const struct zebind_buffer_info too_large = {.size = UINT64_MAX, .flags = MAPPED | ADDRESSED};
    struct zebind_context *other;
    struct zebind_module *loaded;
    struct zebind_buffer *buffer;

    assert_int_equal(zebind_buffer_create(context, &too_large, &buffer, &error),
                     ZEBIND_ERROR_LIMIT_EXCEEDED);
    assert_int_equal(zebind_buffer_create(context, &(struct zebind_buffer_info){0}, &buffer, NULL),
                     ZEBIND_ERROR_INVALID_JOB);
    assert_int_equal(zebind_module_load(context, "text", 4, &loaded, &error),
                     ZEBIND_ERROR_INVALID_ZEBIN);
    assert_int_equal(zebind_context_open(NULL, "tgllq", context_flags, &other, &error),
                     ZEBIND_ERROR_NO_SUCH_DEVICE);
    assert_int_equal(zebind_context_open("absent", NULL, context_flags, &other, &error),
                     ZEBIND_ERROR_CONNECTION);
    assert_true(!buffer && !loaded && !other);
}

TEST(any_method_can_be_called)
{
    CLEANUP(free) char *reply = NULL;

    assert_int_equal(
        zebind_context_call(context, "io.zebind.DescribeDevice", NULL, NULL, 0, &reply, &error), 0);
    ASSERT_CONTAINS(reply, zebind_device_name(zebind_context_device(context)));
    assert_int_equal(zebind_context_call(context, "io.zebind.Absent", "{}", NULL, 0, NULL, &error),
                     ZEBIND_ERROR_PROTOCOL);
}

TEST(a_forked_child_cannot_use_or_harm_the_context)
{
    WITH_BUFFER data = new_buffer(4, MAPPED);
    int status;

    if (!fork()) {
        const bool refused = run_task(TASK(APPEND(data, 1))) == ZEBIND_ERROR_CONNECTION;

        zebind_buffer_free(data);
        zebind_queue_free(queue);
        zebind_module_free(module);
        zebind_context_free(context);
        _exit(!refused);
    }
    wait(&status);
    assert_int_equal(status, 0);
    assert_int_equal(run_task(TASK(APPEND(data, 2))), 0);
    assert_int_equal(*words_of(data), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(each_kind_of_argument_reaches_the_kernel),
        BOTH_WAYS(images_are_filled_sampled_and_copied),
        BOTH_WAYS(a_view_keeps_the_memory_of_its_parent),
        BOTH_WAYS(an_addressed_buffer_is_where_the_client_has_it),
        BOTH_WAYS(addresses_that_a_task_still_uses_are_not_given_again),
        BOTH_WAYS(a_task_waits_for_its_signal_and_for_other_queues),
        BOTH_WAYS(a_fault_costs_one_queue_and_is_the_status_of_all_its_later_tasks),
        BOTH_WAYS(a_task_that_the_daemon_refuses_names_its_field),
        BOTH_WAYS(mistakes_that_cannot_be_sent_are_refused_at_once),
        BOTH_WAYS(a_timeout_and_a_cancel_each_stop_a_kernel),
        BOTH_WAYS(printf_comes_while_the_kernel_runs_and_before_the_wait_returns),
        BOTH_WAYS(a_queue_that_checks_tells_of_each_place_once_before_the_wait_returns),
        BOTH_WAYS(times_are_in_order_and_by_our_clock),
        BOTH_WAYS(a_task_too_long_for_the_ring_keeps_its_place),
        BOTH_WAYS(a_queue_gets_no_further_ahead_than_its_depth_unless_a_task_is_held),
        BOTH_WAYS(queues_can_be_made_for_ever_but_not_too_many_at_once),
        BOTH_WAYS(bad_buffers_modules_and_devices_are_refused),
        BOTH_WAYS(any_method_can_be_called),
        BOTH_WAYS(a_forked_child_cannot_use_or_harm_the_context),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
