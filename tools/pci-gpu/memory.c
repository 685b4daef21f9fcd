/* SPDX-License-Identifier: MIT */
/* The guest's memory and the card's, and the two kinds of page table that lead to them. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "pci_gpu.h"

#define ENTRY_ADDRESS UINT64_C(0x3ffffffff000)

enum {
    ENTRY_PRESENT = BIT(0),
    ENTRY_WRITABLE = BIT(1),
    ENTRY_LARGE = BIT(7), /* above the last level */
    ENTRY_NULL = BIT(9),
    ENTRY_ATOMICS = BIT(10), /* from Xe2 on */
    ENTRY_ON_CARD = BIT(11),
    GLOBAL_ENTRY_ON_CARD = BIT(1),

    LEVEL_BITS = 9,
    TABLE_ENTRIES = 1 << LEVEL_BITS,
    MAX_BLOCKS = 32,
};

static struct gpu_span blocks[MAX_BLOCKS], card;
static const volatile uint64_t *ggtt;

static void *map_file(int file, uint64_t offset, uint64_t size)
{
    void *host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);

    if (host == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %" PRIu64 " bytes", size);
    return host;
}

static int create_file(const char *name, uint64_t size)
{
    int file = memfd_create(name, 0);

    if (file < 0 || ftruncate(file, size) < 0)
        err(EXIT_FAILURE, "%s", name);
    return file;
}

int ggtt_create(void)
{
    int file = create_file("global page table", REGISTER_BYTES + GGTT_BYTES);

    ggtt = map_file(file, REGISTER_BYTES, GGTT_BYTES);
    return file;
}

int card_create(void)
{
    int file = create_file("card memory", CARD_BYTES);

    card = (struct gpu_span){0, CARD_BYTES, map_file(file, 0, CARD_BYTES)};
    return file;
}

void guest_add(uint64_t physical, uint64_t size, int file, uint64_t offset)
{
    for (struct gpu_span *block = blocks; block < blocks + MAX_BLOCKS; block++) {
        if (!block->size) {
            *block = (struct gpu_span){physical, size, map_file(file, offset, size)};
            return;
        }
    }
    errx(EXIT_FAILURE, "the guest's memory has more than %d blocks", MAX_BLOCKS);
}

void guest_remove(uint64_t physical, uint64_t size)
{
    for (struct gpu_span *block = blocks; block < blocks + MAX_BLOCKS; block++) {
        struct gpu_span old = *block;

        if (old.size && old.address - physical < size) {
            block->size = 0;
            soft_invalidate_tlbs();
            munmap(old.map, old.size);
        }
    }
}

static void *pointer_into(const struct gpu_span *block, uint64_t physical, uint64_t size)
{
    uint64_t offset = physical - block->address;

    return range_fits(offset, size, block->size) ? block->map + offset : NULL;
}

static void *physical_pointer(bool on_card, uint64_t physical, uint64_t size)
{
    void *host = NULL;

    if (on_card)
        return pointer_into(&card, physical, size);
    for (size_t i = 0; i < MAX_BLOCKS && !host; i++)
        host = pointer_into(&blocks[i], physical, size);
    return host;
}

void *card_pointer(uint64_t offset)
{
    return physical_pointer(true, offset, 1);
}

void *ggtt_pointer(uint64_t address)
{
    uint64_t index = address / PAGE_BYTES;
    uint64_t entry = index < GGTT_BYTES / sizeof(*ggtt) ? ggtt[index] : 0;

    if (!(entry & ENTRY_PRESENT))
        return NULL;
    return physical_pointer(card.size && entry & GLOBAL_ENTRY_ON_CARD,
                            (entry & ENTRY_ADDRESS) + address % PAGE_BYTES, 1);
}

volatile uint32_t *ggtt_dword(uint64_t address)
{
    static uint32_t nowhere;
    uint32_t *dword = ggtt_pointer(address);

    if (dword)
        return dword;
    warnx("global address 0x%" PRIx64 " is not mapped", address);
    nowhere = 0;
    return &nowhere;
}

static enum soft_page_kind page_kind(uint64_t entry)
{
    if (entry & ENTRY_NULL)
        return SOFT_PAGE_NULL;
    if (!(entry & ENTRY_WRITABLE))
        return SOFT_PAGE_READ_ONLY;
    return model.product->generation->has_atomic_pages && !(entry & ENTRY_ATOMICS)
               ? SOFT_PAGE_NO_ATOMICS
               : SOFT_PAGE_WRITABLE;
}

/* A card's tables are always in its own memory. */
bool ppgtt_walk(void *tables, uint64_t address, struct gpu_span *page, enum soft_page_kind *kind)
{
    uint64_t entry = *(const uint64_t *)tables;

    if (address >> GPU_ADDRESS_BITS)
        return false;

    for (unsigned level = model.product->generation->page_table_levels - 1;; level--) {
        uint64_t size = PAGE_BYTES << LEVEL_BITS * level;
        const volatile uint64_t *table =
            physical_pointer(card.size, entry & ENTRY_ADDRESS, PAGE_BYTES);

        entry = table ? table[address / size % TABLE_ENTRIES] : 0;
        if (!(entry & ENTRY_PRESENT))
            return false;
        if (level && !(entry & ENTRY_LARGE))
            continue;

        uint64_t physical = align_down(entry & ENTRY_ADDRESS, size);
        *page = (struct gpu_span){align_down(address, size), size,
                                  physical_pointer(entry & ENTRY_ON_CARD, physical, size)};
        *kind = page_kind(entry);
        return page->map || *kind == SOFT_PAGE_NULL;
    }
}

void *ppgtt_pointer(uint64_t root, uint64_t address)
{
    static uint8_t null_page[PAGE_BYTES];
    struct gpu_span page;
    enum soft_page_kind kind;

    if (!ppgtt_walk(&root, address, &page, &kind)) {
        warnx("fault: process address 0x%" PRIx64 " is not mapped", address);
        return NULL;
    }
    if (kind == SOFT_PAGE_NULL)
        return memset(null_page, 0, sizeof(null_page));
    return page.map + (address - page.address);
}
