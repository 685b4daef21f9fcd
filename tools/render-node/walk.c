/* Follows a batch with no GPU: to list it, or for the null device, which runs no kernels. */
#include <inttypes.h>

#include "node.h"

/* The top 9 bits of a command streamer's command, and the top 16 of any other. */
enum opcode {
    MI_BATCH_BUFFER_END = 0x0a,
    MI_FIRST_WITH_LENGTH = 0x10,
    MI_STORE_DATA_IMM = 0x20,
    MI_STORE_REGISTER_MEM = 0x24,
    MI_FLUSH_DW = 0x26,
    MI_BATCH_BUFFER_START = 0x31,
    FIRST_OF_ONE_DWORD = 0x6800,
    LAST_OF_ONE_DWORD = 0x6fff,
    COMPUTE_WALKER = 0x7208,
    COMPUTE_WALKER_2 = 0x7220,
    PIPE_CONTROL = 0x7a00,
};

enum {
    START_IS_PREDICATED = 1 << 15,
    START_IS_A_CALL = 1 << 22,
    STORE_IS_QWORD = 1 << 21,
    POST_SYNC_SHIFT = 14,
    POST_SYNC_IMMEDIATE = 1,
    POST_SYNC_ATOMIC = 2,
    POST_SYNC_TIMESTAMP = 3,
    WALKER_POST_SYNC_FROM_END = 13,
    WALKER_2_POST_SYNC_SHIFT = 16,
    MAX_CALL_DEPTH = 3,
    MAX_COMMANDS = 1 << 24,
};

static const unsigned walker_2_post_syncs[] = {27, 48, 53, 58}; /* in dwords */

static enum opcode opcode_of(uint32_t header)
{
    return header >> 29 ? header >> 16 : header >> 23;
}

static unsigned dwords_of(uint32_t header)
{
    enum opcode opcode = opcode_of(header);

    if (opcode < MI_FIRST_WITH_LENGTH ||
        (opcode >= FIRST_OF_ONE_DWORD && opcode <= LAST_OF_ONE_DWORD))
        return 1;
    return (uint8_t)header + 2;
}

static uint64_t qword(const uint32_t *dwords)
{
    return dwords[0] | (uint64_t)dwords[1] << 32;
}

static void store(const struct space *space, const uint32_t *address, const void *data, size_t size)
{
    if (!space_store(space, align_down(qword(address), 4), data, size))
        die("the batch writes to 0x%" PRIx64 ", which is not bound", qword(address));
}

/* Intel's driver takes a timestamp of 1 to be unwritten. */
static uint64_t stamp(void)
{
    return timestamp_now() | 2;
}

static void post_sync(const struct space *space, unsigned operation, const uint32_t *address)
{
    if (operation)
        store(space, address,
              &(uint64_t){operation == POST_SYNC_IMMEDIATE ? qword(address + 2) : stamp()},
              sizeof(uint64_t));
}

static void walker_post_sync(const struct space *space, unsigned operation, const uint32_t *block)
{
    if (operation == POST_SYNC_ATOMIC)
        die("the null device has no atomic post-sync operations");
    if (operation != POST_SYNC_TIMESTAMP) {
        post_sync(space, operation, block + 1);
        return;
    }

    uint64_t now = stamp();
    const uint64_t wide[] = {now, now, now + 1, now + 1};
    const uint32_t narrow[] = {now, now, now + 1, now + 1};
    if (settings.version >= 2000)
        store(space, block + 1, wide, sizeof(wide));
    else
        store(space, block + 1, narrow, sizeof(narrow));
}

static void report_completion(const struct space *space, const uint32_t *command)
{
    switch (opcode_of(command[0])) {
    case MI_STORE_DATA_IMM:
        store(space, command + 1, command + 3, command[0] & STORE_IS_QWORD ? 8 : 4);
        break;
    case MI_STORE_REGISTER_MEM: /* every register reads as the time */
        store(space, command + 2, &(uint32_t){stamp()}, sizeof(uint32_t));
        break;
    case MI_FLUSH_DW:
        post_sync(space, (command[0] >> POST_SYNC_SHIFT) % 4, command + 1);
        break;
    case PIPE_CONTROL:
        post_sync(space, (command[1] >> POST_SYNC_SHIFT) % 4, command + 2);
        break;
    case COMPUTE_WALKER:
        command += dwords_of(command[0]) - WALKER_POST_SYNC_FROM_END;
        walker_post_sync(space, command[0] % 4, command);
        break;
    case COMPUTE_WALKER_2:
        for (size_t i = 0; i < ARRAY_SIZE(walker_2_post_syncs); i++) {
            const uint32_t *block = command + walker_2_post_syncs[i];

            walker_post_sync(space, (block[0] >> WALKER_2_POST_SYNC_SHIFT) % 4, block);
        }
        break;
    default:
        break;
    }
}

static void list_command(FILE *log, uint64_t address, const uint32_t *command)
{
    fprintf(log, "%012" PRIx64, address);
    for (unsigned i = 0; i < dwords_of(command[0]); i++)
        fprintf(log, " %08x", command[i]);
    fputc('\n', log);
}

static const uint32_t *fetch(const struct space *space, struct gpu_span *recent, uint64_t address)
{
    if (address - recent->address >= recent->size) {
        const struct binding *binding = space_find(space, address, sizeof(uint32_t));

        if (!binding || !binding->span.map)
            die("the batch goes on at 0x%" PRIx64 ", which is not bound", address);
        *recent = binding->span;
    }

    const uint32_t *command = (const uint32_t *)(recent->map + (address - recent->address));
    if (!range_fits(address - recent->address, sizeof(uint32_t) * dwords_of(*command),
                    recent->size))
        die("the command at 0x%" PRIx64 " runs past its buffer", address);
    return command;
}

void walk_batch(const struct space *space, uint64_t address, FILE *log)
{
    uint64_t returns[MAX_CALL_DEPTH];
    unsigned depth = 0;
    struct gpu_span recent = {0};

    for (unsigned count = 0; count < MAX_COMMANDS; count++) {
        const uint32_t *command = fetch(space, &recent, address);
        uint32_t header = command[0];

        if (log)
            list_command(log, address, command);
        else
            report_completion(space, command);
        address += sizeof(uint32_t) * dwords_of(header);

        if (opcode_of(header) == MI_BATCH_BUFFER_END) {
            if (!depth)
                return;
            address = returns[--depth];
        } else if (opcode_of(header) == MI_BATCH_BUFFER_START && !(header & START_IS_PREDICATED)) {
            if (header & START_IS_A_CALL && depth < MAX_CALL_DEPTH)
                returns[depth++] = address;
            address = plain_address(qword(command + 1));
        }
    }
    die("the batch does not end");
}
