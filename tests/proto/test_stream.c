/* Framing, and which message a descriptor belongs to. Descriptors are counted around each test. */
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "proto/stream.h"
#include "support/unit.h"

static struct stream sender, receiver;
static size_t fds_before;

static size_t count_open_fds(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;

    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static int connect_streams(void **state UNUSED)
{
    int ends[2];

    fds_before = count_open_fds();
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return -1;
    stream_init(&sender, ends[0]);
    stream_init(&receiver, ends[1]);
    return 0;
}

static int close_streams(void **state UNUSED)
{
    stream_finish(&sender);
    stream_finish(&receiver);
    return count_open_fds() == fds_before ? 0 : -1;
}

/* Each descriptor is a file whose size is `tag`. */
static void queue(const char *text, size_t fd_count, off_t tag)
{
    int fds[STREAM_MAX_FDS], fd = memfd_create("test", 0);

    assert_int_equal(ftruncate(fd, tag), 0);
    for (size_t i = 0; i < fd_count; i++)
        fds[i] = fd;
    assert_true(stream_queue(&sender, text, strlen(text), fds, fd_count));
    close(fd);
}

static struct stream_message next_message(void)
{
    struct stream_message message;

    while (!stream_next(&receiver, &message)) {
        stream_flush(&sender);
        assert_int_equal(stream_receive(&receiver), STREAM_OK);
    }
    return message;
}

static void expect(const char *text, size_t fd_count, off_t tag)
{
    struct stream_message message = next_message();

    assert_string_equal(message.text, text);
    assert_int_equal(message.length, strlen(text));
    assert_false(message.too_long || message.too_many_fds);
    assert_int_equal(message.fd_count, fd_count);
    for (size_t i = 0; i < fd_count; i++)
        assert_int_equal(lseek(message.fds[i], 0, SEEK_END), tag);
    stream_message_finish(&message);
}

/* Has the last message that was queued go on into the next. */
static void drop_last_nul(void)
{
    sender.output.bytes[sender.output.length - 1] = ' ';
}

TEST(descriptors_go_to_their_own_message)
{
    queue("plain", 0, 0);
    queue("two", 2, 2);
    queue("one", 1, 1);
    queue("", 0, 0);
    queue("last", 0, 0);
    expect("plain", 0, 0);
    expect("two", 2, 2);
    expect("one", 1, 1);
    expect("", 0, 0);
    expect("last", 0, 0);
}

TEST(a_message_can_come_a_byte_at_a_time)
{
    struct stream_message message;

    for (const char *next = "slow"; *next; next++) {
        assert_int_equal(write(sender.fd, next, 1), 1);
        assert_int_equal(stream_receive(&receiver), STREAM_OK);
        assert_false(stream_next(&receiver, &message));
    }
    assert_int_equal(stream_receive(&receiver), STREAM_AGAIN);
    queue("", 0, 0);
    expect("slow", 0, 0);
}

TEST(messages_of_all_lengths_keep_their_descriptors)
{
    enum {
        COUNT = 60,
        LONGEST = 600 * KIB
    };
    static char text[LONGEST + 1];
    const char *texts[COUNT];
    unsigned seed = 1;

    memset(text, 'x', LONGEST);
    for (int i = 0; i < COUNT; i++) {
        texts[i] = text + LONGEST - (rand_r(&seed) % LONGEST >> rand_r(&seed) % 16);
        queue(texts[i], i % 3, i);
        stream_flush(&sender);
    }
    for (int i = 0; i < COUNT; i++) {
        expect(texts[i], i % 3, i);
        stream_trim(&receiver);
    }
    assert_int_equal(stream_unsent_bytes(&sender), 0);
}

TEST(a_message_that_is_too_long_is_reported_and_skipped)
{
    static char text[STREAM_MAX_MESSAGE_BYTES];

    memset(text, 'x', sizeof text - 1);
    queue(text, 1, 1);
    drop_last_nul();
    queue(text, 1, 1);
    queue("next", 1, 2);

    assert_true(next_message().too_long);
    assert_true(stream_unsent_bytes(&sender) > 0);
    expect("next", 1, 2);
    assert_true(receiver.input_capacity < STREAM_MAX_MESSAGE_BYTES + MIB);

    errno = 0;
    assert_false(stream_queue(&sender, text, sizeof text, NULL, 0));
    assert_int_equal(errno, EMSGSIZE);
}

TEST(descriptors_past_the_limit_are_closed_and_reported)
{
    queue("a", STREAM_MAX_FDS, 1);
    drop_last_nul();
    queue("b", 1, 1);

    struct stream_message message = next_message();
    assert_true(message.too_many_fds);
    assert_int_equal(message.fd_count, STREAM_MAX_FDS);
    stream_message_finish(&message);
}

TEST(descriptors_that_are_never_taken_are_closed)
{
    queue("read", 3, 1);
    assert_int_equal(stream_flush(&sender), STREAM_OK);
    assert_int_equal(stream_receive(&receiver), STREAM_OK);
    queue("unsent", 3, 1);
}

TEST(a_closed_peer_ends_both_directions_with_no_signal)
{
    stream_finish(&receiver);
    queue("lost", 0, 0);
    assert_int_equal(stream_flush(&sender), STREAM_ENDED);
    assert_int_equal(stream_receive(&sender), STREAM_ENDED);
}

#define STREAM_TEST(name) cmocka_unit_test_setup_teardown(name, connect_streams, close_streams)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STREAM_TEST(descriptors_go_to_their_own_message),
        STREAM_TEST(a_message_can_come_a_byte_at_a_time),
        STREAM_TEST(messages_of_all_lengths_keep_their_descriptors),
        STREAM_TEST(a_message_that_is_too_long_is_reported_and_skipped),
        STREAM_TEST(descriptors_past_the_limit_are_closed_and_reported),
        STREAM_TEST(descriptors_that_are_never_taken_are_closed),
        STREAM_TEST(a_closed_peer_ends_both_directions_with_no_signal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
