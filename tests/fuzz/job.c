/* A client's bytes, through a whole connection to a software device: framing, decoding, planning
 * and replies. The connection first loads a zebin, and the input comes with a memfd. */
#include <string.h>

#include "tests/fuzz/conversation.h"
#include "tests/fuzz/target.h"

enum {
    MEMFD_BYTES = 8 * KIB
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t zeros[MEMFD_BYTES];
    const int fds[] = {sealed_memfd(zeros, sizeof zeros), zebin_memfd()};
    struct conversation conversation;

    conversation_init(&conversation);
    /* An input that starts with a NUL gets a connection with no device. */
    if (size && data[0])
        CHECK(stream_queue(&conversation.client, LOAD_CALL, strlen(LOAD_CALL), &fds[1], 1));
    CHECK(stream_queue(&conversation.client, (const char *)data, size, fds, ARRAY_SIZE(fds)));
    close(fds[0]);
    close(fds[1]);
    conversation_run(&conversation, NULL);
    return 0;
}
