/* SPDX-License-Identifier: MIT */
/* Guest memory, and the two kinds of page table that lead to it. There is no TLB to go stale. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pci_gpu.h"

#define ENTRY_ADDRESS UINT64_C(0x3ffffffff000)

enum {
    ENTRY_PRESENT = BIT(0),
    ENTRY_WRITABLE = BIT(1),
    ENTRY_LARGE = BIT(7), /* above the last level */
    PAGE_BITS = 12,
    LEVEL_BITS = 9,
    TABLE_ENTRIES = 1 << LEVEL_BITS,
    MAX_BLOCKS = 32,
};

static struct block {
    uint64_t physical, size, offset;
    int file;
    uint8_t *host;
} blocks[MAX_BLOCKS];

static const volatile uint64_t *ggtt;

int ggtt_create(void)
{
    int file = memfd_create("ggtt", 0);

    if (ftruncate(file, REGISTER_BYTES + GGTT_BYTES) < 0)
        die("ftruncate");
    ggtt = mmap(NULL, GGTT_BYTES, PROT_READ, MAP_SHARED, file, REGISTER_BYTES);
    return file;
}

void guest_add(uint64_t physical, uint64_t size, int file, uint64_t offset)
{
    struct block *block = blocks;
    void *host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);

    while (block < blocks + MAX_BLOCKS && block->size)
        block++;
    if (block == blocks + MAX_BLOCKS || host == MAP_FAILED)
        die("cannot map guest memory");
    *block = (struct block){physical, size, offset, file, host};
}

void guest_remove(uint64_t physical, uint64_t size)
{
    for (struct block *block = blocks; block < blocks + MAX_BLOCKS; block++) {
        if (block->size && block->physical - physical < size) {
            munmap(block->host, block->size);
            close(block->file);
            block->size = 0;
        }
    }
}

static const struct block *find_block(uint64_t physical)
{
    for (const struct block *block = blocks; block < blocks + MAX_BLOCKS; block++)
        if (physical - block->physical < block->size)
            return block;
    return NULL;
}

static void *guest_pointer(uint64_t physical)
{
    const struct block *block = find_block(physical);

    return block ? block->host + (physical - block->physical) : NULL;
}

bool guest_map_at(void *host, uint64_t physical, uint64_t size)
{
    const struct block *block = find_block(physical);

    return block && mmap(host, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, block->file,
                         block->offset + (physical - block->physical)) != MAP_FAILED;
}

void *ggtt_pointer(uint64_t address)
{
    uint64_t index = address / PAGE_BYTES;
    uint64_t entry = index < GGTT_BYTES / sizeof(*ggtt) ? ggtt[index] : 0;

    return entry & ENTRY_PRESENT ? guest_pointer((entry & ENTRY_ADDRESS) + address % PAGE_BYTES)
                                 : NULL;
}

volatile uint32_t *ggtt_dword(uint64_t address)
{
    static uint32_t nowhere;
    uint32_t *dword = ggtt_pointer(address);

    if (dword)
        return dword;
    note("global address 0x%" PRIx64 " is not mapped", address);
    nowhere = 0;
    return &nowhere;
}

static uint64_t entry_bytes(unsigned level)
{
    return UINT64_C(1) << (PAGE_BITS + LEVEL_BITS * level);
}

static bool is_page(uint64_t entry, unsigned level)
{
    return !level || entry & ENTRY_LARGE;
}

static uint64_t page_start(uint64_t entry, unsigned level)
{
    return entry & ENTRY_ADDRESS & -entry_bytes(level);
}

void *ppgtt_pointer(uint64_t root, uint64_t address)
{
    uint64_t entry = root;

    address %= UINT64_C(1) << GPU_ADDRESS_BITS;
    for (unsigned level = model->table_levels; level--;) {
        const uint64_t *table = guest_pointer(entry & ENTRY_ADDRESS);

        entry = table ? table[address / entry_bytes(level) % TABLE_ENTRIES] : 0;
        if (!(entry & ENTRY_PRESENT))
            break;
        if (is_page(entry, level))
            return guest_pointer(page_start(entry, level) + address % entry_bytes(level));
    }
    return NULL;
}

struct extents {
    struct extent *items;
    size_t count, capacity;
};

static void add_extent(struct extents *list, struct extent next)
{
    struct extent *last = list->count ? &list->items[list->count - 1] : NULL;

    if (last && last->address + last->size == next.address &&
        last->physical + last->size == next.physical && last->writable == next.writable) {
        last->size += next.size;
        return;
    }
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        list->items = reallocarray(list->items, list->capacity, sizeof(next));
        if (!list->items)
            die("reallocarray");
    }
    list->items[list->count++] = next;
}

/* i915 points every unused entry at a scratch table or page. Those show as runs of one value. */
static bool is_scratch(const uint64_t *table, unsigned i)
{
    return (i > 0 && table[i] == table[i - 1]) ||
           (i + 1 < TABLE_ENTRIES && table[i] == table[i + 1]);
}

static void list_table(struct extents *list, uint64_t parent, unsigned level, uint64_t address)
{
    const uint64_t *table = guest_pointer(parent & ENTRY_ADDRESS);

    for (unsigned i = 0; table && i < TABLE_ENTRIES; i++, address += entry_bytes(level)) {
        uint64_t entry = table[i];

        if (!(entry & ENTRY_PRESENT) || is_scratch(table, i))
            continue;
        if (is_page(entry, level))
            add_extent(list, (struct extent){address, page_start(entry, level), entry_bytes(level),
                                             entry & ENTRY_WRITABLE});
        else
            list_table(list, entry, level - 1, address);
    }
}

struct extent *ppgtt_list(uint64_t root, size_t *count)
{
    struct extents list = {0};

    list_table(&list, root, model->table_levels - 1, 0);
    *count = list.count;
    return list.items;
}
