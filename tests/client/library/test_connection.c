/* SPDX-License-Identifier: MIT */
/* Devices, programs, lasting buffers and plain calls. */
#include "client/library/rig.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

static json_t *call(const char *method, const char *parameters, const int *fds, size_t fd_count)
{
    CLEANUP(free) char *reply = NULL;

    ASSERT_OK(zebind_call(zebind, method, parameters, fds, fd_count, &reply));
    return json_loads(reply, 0, NULL);
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_int_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

TEST(the_version_and_the_names_of_statuses)
{
    assert_string_equal(zebind_version(), ZEBIND_VERSION);
    assert_string_equal(zebind_status_name(ZEBIND_OK), "OK");
    assert_string_equal(zebind_status_name(ZEBIND_ERROR_TIMED_OUT), "TimedOut");
    assert_string_equal(zebind_status_name(ZEBIND_ERROR_USAGE), "Usage");
    assert_string_equal(zebind_status_name(1), "Unknown");
    assert_string_equal(zebind_status_name(INT32_MIN), "Unknown");
}

TEST(devices_are_what_the_daemon_lists)
{
    json_auto_t *reply = call("io.zebind.ListDevices", NULL, NULL, 0);
    json_t *devices = json_object_get(reply, "devices"), *listed, *feature;
    size_t i, k;

    assert_true(json_array_size(devices) > 1);
    assert_int_equal(zebind_list_devices(zebind), json_array_size(devices));
    json_array_foreach(devices, i, listed) {
        const struct zebind_device *device = zebind_device_at(zebind, i);

        assert_string_equal(zebind_device_name(device), text_of(listed, "name"));
        assert_string_equal(zebind_device_target(device), text_of(listed, "target"));
        assert_string_equal(zebind_device_generation(device), text_of(listed, "generation"));
        assert_string_equal(zebind_device_driver(device), text_of(listed, "driver"));
        assert_int_equal(zebind_device_max_group_size(device), number_of(listed, "maxGroupSize"));
        assert_int_equal(zebind_device_max_local_memory(device),
                         number_of(listed, "maxLocalMemory"));
        assert_int_equal(zebind_device_max_buffer_size(device), number_of(listed, "maxBufferSize"));
        assert_int_equal(zebind_device_max_timeout_ms(device), number_of(listed, "maxTimeoutMs"));
        json_array_foreach(json_object_get(listed, "features"), k, feature)
            assert_string_equal(zebind_device_feature(device, k), json_string_value(feature));
        assert_null(zebind_device_feature(device, k));
    }
    assert_null(zebind_device_at(zebind, i));
}

static const struct zebind_kernel *kernel_named(const char *name)
{
    const struct zebind_kernel *kernel;

    for (size_t i = 0; (kernel = zebind_program_kernel(program, i)); i++)
        if (strcmp(zebind_kernel_name(kernel), name) == 0)
            break;
    return kernel;
}

TEST(a_program_describes_its_kernels)
{
    static const char *const parameters[][3] = {{"out", "buffer", "float*"},
                                                {"real", "value", "float"},
                                                {"scratch", "local", "int*"},
                                                {"bytes", "value", "uchar4"}};
    size_t size;
    CLEANUP(free) void *zebin = read_file("worker.zebin", &size);

    ASSERT_OK(zebind_load(zebind, zebin, size, NULL, &program));
    assert_string_equal(zebind_program_device(program), "soft-tgllp");
    assert_null(kernel_named("absent"));
    assert_int_equal(zebind_kernel_required_group_size(kernel_named("add"), 0), 0);

    const struct zebind_kernel *kernel = kernel_named("shapes");
    assert_in_set(zebind_kernel_simd(kernel), ((LargestIntegralType[]){8, 16, 32}), 3);
    assert_in_range(zebind_kernel_max_group_size(kernel), 8 * 2, 1024);
    for (unsigned axis = 0; axis < 3; axis++)
        assert_int_equal(zebind_kernel_required_group_size(kernel, axis), ((int[]){8, 2, 1})[axis]);
    assert_int_equal(zebind_kernel_parameter_count(kernel), ARRAY_SIZE(parameters));
    for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
        assert_string_equal(zebind_kernel_parameter_name(kernel, i), parameters[i][0]);
        assert_string_equal(zebind_kernel_parameter_kind(kernel, i), parameters[i][1]);
        assert_string_equal(zebind_kernel_parameter_type(kernel, i), parameters[i][2]);
        assert_int_equal(zebind_kernel_parameter_size(kernel, i), i % 2 ? 4 : 0);
    }
    assert_null(zebind_kernel_parameter_kind(kernel, ARRAY_SIZE(parameters)));
    assert_null(zebind_kernel_parameter_name(kernel, ARRAY_SIZE(parameters)));
}

TEST(a_program_has_hints_and_a_bad_one_is_refused)
{
    assert_null(zebind_program_hint(program, 0));
    ASSERT_OK(zebind_load_file(zebind, "newer.zebin", NULL, &program));
    ASSERT_CONTAINS(zebind_program_hint(program, 0) ?: "", "1.99");
    assert_null(zebind_program_hint(program, 1));

    assert_int_equal(zebind_load(zebind, "text", 4, NULL, &program), ZEBIND_ERROR_INVALID_ZEBIN);
    assert_null(program);
    assert_null(zebind_program_kernel(program, 0));
    assert_int_equal(zebind_load_file(zebind, "absent", NULL, &program), ZEBIND_ERROR_SYSTEM);
    ASSERT_CONTAINS(zebind_error_message(zebind), "cannot open absent");
}

static struct zebind_job *job_on(const char *device)
{
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_zebin_file(job, "k.zebin");
    zebind_job_set_device(job, device);
    zebind_job_add_dispatch(job, "nothing", 1, (uint64_t[]){1}, NULL, NULL);
    return job;
}

TEST(a_device_goes_by_its_name_or_its_target)
{
    assert_true(zebind_list_devices(zebind) > 0);
    const char *first = zebind_device_name(zebind_device_at(zebind, 0));

    assert_int_equal(run_once(job_on("tgllq")), ZEBIND_ERROR_NO_SUCH_DEVICE);
    assert_int_equal(run_once(job_on("dg2")), ZEBIND_ERROR_INVALID_ZEBIN);
    assert_int_equal(zebind_load_file(zebind, "k.zebin", "dg2", &program),
                     ZEBIND_ERROR_INVALID_ZEBIN);
    ASSERT_OK(zebind_load_file(zebind, "k.zebin", "tgllp", &program));
    assert_string_equal(zebind_program_device(program), "soft-tgllp");
    ASSERT_OK(run_once(job_on("tgllp")) ?: run_once(job_on("soft-tgllp")));
    assert_ptr_equal(zebind_device_name(zebind_device_at(zebind, 0)), first);
}

TEST(a_job_on_a_target_is_linked_like_any_other)
{
    for (int queued = 0; queued < 2; queued++) {
        ASSERT_OK(zebind_connect(zebind) ?: zebind_load_file(zebind, "k.zebin", NULL, &program));
        struct zebind_job *first = queued ? endless_job() : job_that_faults();
        struct zebind_job *linked = job_on("tgllp");

        ASSERT_OK(zebind_job_submit(first, NULL, NULL));
        if (!queued)
            assert_int_equal(zebind_job_wait(first), ZEBIND_ERROR_FAULT);
        zebind_job_set_linked(linked, true);
        ASSERT_OK(zebind_job_submit(linked, NULL, NULL));
        if (queued)
            ASSERT_OK(zebind_cancel(zebind));
        assert_int_equal(zebind_job_wait(linked), ZEBIND_ERROR_CANCELLED);
        assert_int_equal(zebind_job_wait(first),
                         queued ? ZEBIND_ERROR_CANCELLED : ZEBIND_ERROR_FAULT);
        zebind_job_set_linked(linked, false);
        ASSERT_OK(run_once(linked));
        zebind_job_free(first);
    }
}

TEST(resident_and_shared_buffers)
{
    CLEANUP(free) int *values = counting(LARGE);
    struct zebind_job *job = job_that_adds(LARGE, 1);
    size_t size = LARGE * sizeof *values;
    void *shared;
    int last;

    ASSERT_OK(zebind_create_buffer(zebind, "from", values, size));
    ASSERT_OK(zebind_create_shared_buffer(zebind, "to", size, &shared));
    zebind_job_add_read(job, "to", values, size);
    ASSERT_OK(zebind_job_run(job));
    assert_counts_from(shared, LARGE, 1);
    assert_counts_from(values, LARGE, 1);

    assert_int_equal(zebind_write_buffer(zebind, "from", 4, values, size),
                     ZEBIND_ERROR_INVALID_JOB);
    ASSERT_OK(zebind_read_buffer(zebind, "from", 0, values, size));
    assert_counts_from(values, LARGE, 0);
    ASSERT_OK(zebind_read_buffer(zebind, "to", size - sizeof last, &last, sizeof last));
    assert_int_equal(last, LARGE);
    ASSERT_OK(zebind_release_buffer(zebind, "to"));
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(zebind_error_subject(zebind), "dispatches[0].args[1]");
    munmap(shared, size);
    zebind_job_free(job);
}

TEST(a_range_of_a_buffer_goes_to_and_from_memory_and_files)
{
    CLEANUP(close) int fd = memfd_create("test", 0);
    char text[11] = "";

    assert_int_equal(write(fd, "abcdef", 6), 6);
    ASSERT_OK(zebind_create_buffer(zebind, "text", "0123456789", 10));
    ASSERT_OK(zebind_write_buffer(zebind, "text", 1, "XY", 2));
    ASSERT_OK(zebind_write_buffer_fd(zebind, "text", 5, fd, 2, 3));
    ASSERT_OK(zebind_read_buffer(zebind, "text", 0, text, 10));
    assert_string_equal(text, "0XY34cde89");
    ASSERT_OK(zebind_read_buffer_fd(zebind, "text", 1, fd, 4, 6));
    assert_int_equal(pread(fd, text, sizeof text, 0), 10);
    assert_string_equal(text, "abcdXY34cd");

    assert_int_equal(zebind_read_buffer(zebind, "text", 0, NULL, 1), ZEBIND_ERROR_USAGE);
    assert_int_equal(zebind_create_shared_buffer(zebind, "empty", 0, &(void *){NULL}),
                     ZEBIND_ERROR_INVALID_JOB);
}

TEST(images_last_across_jobs)
{
    const uint8_t pixels[] = {0, 10, 20, 30, 255, 245, 235, 225};
    const uint64_t extents[] = {1, 2};
    struct zebind_job *job = zebind_job_new(zebind);
    uint8_t inverted[sizeof pixels];

    assert_int_equal(zebind_create_image(zebind, "in", "image2d", "rgba", "unorm_int8", extents, 9),
                     ZEBIND_ERROR_INVALID_JOB);
    ASSERT_OK(zebind_create_image(zebind, "in", "image2d", "rgba", "unorm_int8", extents, 8));
    ASSERT_OK(zebind_create_image(zebind, "out", "image2d", "rgba", "unorm_int8", extents, 0));
    ASSERT_OK(zebind_write_buffer(zebind, "in", 0, pixels, sizeof pixels));
    zebind_job_set_program(job, program);
    zebind_job_add_dispatch(job, "invert", 2, extents, NULL, NULL);
    zebind_job_arg_buffer(job, "in", 0);
    zebind_job_arg_buffer(job, "out", 0);
    ASSERT_OK(run_once(job) ?: zebind_read_buffer(zebind, "out", 0, inverted, sizeof inverted));
    assert_memory_equal(inverted, ((uint8_t[]){255, 245, 235, 30, 0, 10, 20, 225}), 8);
}

TEST(a_broken_connection_is_an_error_and_no_signal)
{
    struct zebind_job *job = job_for("nothing", 1);

    shutdown(zebind_fd(zebind), SHUT_RDWR);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_CONNECTION);
    assert_int_equal(zebind_events(zebind), 0);
    ASSERT_OK(zebind_connect(zebind));
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_USAGE);
    assert_true(zebind_list_devices(zebind) > 0);
    zebind_job_free(job);
}

static void keep_reply(int status, const char *reply, void *userdata)
{
    *(bool *)userdata = status == 0 && strstr(reply, "io.zebind");
}

TEST(any_method_can_be_called)
{
    bool answered = false;

    ASSERT_OK(zebind_call_submit(zebind, "org.varlink.service.GetInfo", NULL, NULL, 0, keep_reply,
                                 &answered));
    assert_int_equal(zebind_call(zebind, "io.zebind.Absent", "{}", NULL, 0, NULL),
                     ZEBIND_ERROR_PROTOCOL);
    assert_string_equal(zebind_error_subject(zebind), "org.varlink.service.MethodNotFound");
    assert_true(answered);
}

TEST(a_call_past_a_limit_names_it)
{
    CLEANUP(free) char *parameters = NULL;
    int fds[254] = {0};

    assert_int_equal(zebind_call(zebind, "io.zebind.Cancel", NULL, fds, ARRAY_SIZE(fds), NULL),
                     ZEBIND_ERROR_LIMIT_EXCEEDED);
    assert_string_equal(zebind_error_subject(zebind), "descriptors");
    assert_true(asprintf(&parameters, "{\"name\": \"%*s\"}", (int)(16 * MIB), "") > 0);
    assert_int_equal(zebind_call(zebind, "io.zebind.ReadBuffer", parameters, NULL, 0, NULL),
                     ZEBIND_ERROR_LIMIT_EXCEEDED);
    assert_string_equal(zebind_error_subject(zebind), "message-size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(the_version_and_the_names_of_statuses),
        FRESH(devices_are_what_the_daemon_lists),
        FRESH(a_program_describes_its_kernels),
        CONNECTED(a_program_has_hints_and_a_bad_one_is_refused),
        FRESH(a_device_goes_by_its_name_or_its_target),
        FRESH(a_job_on_a_target_is_linked_like_any_other),
        CONNECTED(resident_and_shared_buffers),
        CONNECTED(a_range_of_a_buffer_goes_to_and_from_memory_and_files),
        CONNECTED(images_last_across_jobs),
        CONNECTED(a_broken_connection_is_an_error_and_no_signal),
        CONNECTED(any_method_can_be_called),
        CONNECTED(a_call_past_a_limit_names_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
