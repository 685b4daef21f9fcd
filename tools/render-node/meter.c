/* SPDX-License-Identifier: MIT */
/* Counts what the CPU reads and writes of a card's memory, which on a real card is slow.
 *
 * A metered mapping allows no access. At each fault we count the cache line, open its page for one
 * instruction, and close it again when the processor's trap flag says that the instruction is over.
 * The kernel would not fault but fail, so system calls are given the arena's view of the bytes. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "node.h"

enum {
    LINE_BYTES = 64,
    MAX_PAGES_PER_INSTRUCTION = 32, /* a gather of 16 lanes, each across two pages */
    TRAP_FLAG = 1 << 8,
    FAULT_IS_WRITE = 1 << 1,
    OPCODE_REPEAT = 0xf3,
    OPCODE_MOVE_BYTE = 0xa4,
    OPCODE_STORE_BYTE = 0xaa,
};

enum direction {
    READ,
    WRITE,
};

static _Atomic uint64_t totals[2];
static struct sigaction earlier_fault_action;

/* Any other model may allocate at first use, which a signal handler must not. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uintptr_t last_line[2];
    void *open_pages[MAX_PAGES_PER_INSTRUCTION];
    unsigned open_page_count;
} thread;

static void *reach(const void *address)
{
    return metered_bytes(address) ?: (void *)address;
}

static ssize_t count(enum direction direction, const void *address, ssize_t size)
{
    if (size > 0 && metered_bytes(address))
        totals[direction] += size;
    return size;
}

/* glibc copies and fills large blocks with these, which would trap after every byte. */
static bool finish_string_instruction(greg_t *registers)
{
    const uint8_t *code = POINTER(registers[REG_RIP]);
    void *to = POINTER(registers[REG_RDI]), *from = POINTER(registers[REG_RSI]);
    size_t size = registers[REG_RCX];

    if (code[0] != OPCODE_REPEAT || (code[1] != OPCODE_MOVE_BYTE && code[1] != OPCODE_STORE_BYTE))
        return false;

    if (code[1] == OPCODE_MOVE_BYTE) {
        memmove(reach(to), reach(from), size);
        registers[REG_RSI] += count(READ, from, size);
    } else {
        memset(reach(to), (uint8_t)registers[REG_RAX], size);
    }
    registers[REG_RDI] += count(WRITE, to, size);
    registers[REG_RCX] = 0;
    registers[REG_RIP] += 2;
    return true;
}

static void on_fault(UNUSED int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    enum direction direction = registers[REG_ERR] & FAULT_IS_WRITE ? WRITE : READ;
    uintptr_t address = (uintptr_t)info->si_addr;

    /* A real fault: the instruction runs again, and meets whoever would have handled it. */
    if (!metered_bytes(info->si_addr)) {
        sigaction(SIGSEGV, &earlier_fault_action, NULL);
        return;
    }
    if (finish_string_instruction(registers))
        return;

    if (thread.last_line[direction] != address / LINE_BYTES)
        totals[direction] += LINE_BYTES;
    thread.last_line[direction] = address / LINE_BYTES;

    void *page = POINTER(address - address % PAGE_BYTES);
    thread.open_pages[thread.open_page_count++ % MAX_PAGES_PER_INSTRUCTION] = page;
    mprotect(page, PAGE_BYTES, direction == WRITE ? PROT_READ | PROT_WRITE : PROT_READ);
    registers[REG_EFL] |= TRAP_FLAG;
}

static void on_step(UNUSED int number, UNUSED siginfo_t *info, void *context)
{
    for (unsigned i = 0; i < MIN(thread.open_page_count, MAX_PAGES_PER_INSTRUCTION); i++)
        mprotect(thread.open_pages[i], PAGE_BYTES, PROT_NONE);
    thread.open_page_count = 0;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

void meter_start(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    totals[READ] = totals[WRITE] = 0;
    thread.last_line[READ] = thread.last_line[WRITE] = 0;
    sigaction(SIGSEGV, &action, &earlier_fault_action);
    action.sa_sigaction = on_step;
    sigaction(SIGTRAP, &action, NULL);
}

void meter_stop(void)
{
    sigaction(SIGSEGV, &earlier_fault_action, NULL);
    signal(SIGTRAP, SIG_DFL);
    report("metered: %ju bytes read, %ju bytes written", (uintmax_t)totals[READ],
           (uintmax_t)totals[WRITE]);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): these are glibc's functions. */

EXPORT ssize_t read(int fd, void *to, size_t size)
{
    return count(WRITE, to, REAL(read)(fd, reach(to), size));
}

EXPORT ssize_t pread(int fd, void *to, size_t size, off_t offset)
{
    return count(WRITE, to, REAL(pread)(fd, reach(to), size, offset));
}

EXPORT ssize_t write(int fd, const void *from, size_t size)
{
    return count(READ, from, REAL(write)(fd, reach(from), size));
}

EXPORT ssize_t pwrite(int fd, const void *from, size_t size, off_t offset)
{
    return count(READ, from, REAL(pwrite)(fd, reach(from), size, offset));
}

ALSO_AS(pread, pread64);
ALSO_AS(pwrite, pwrite64);

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
