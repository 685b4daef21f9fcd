/* SPDX-License-Identifier: MIT */
/* The registers. One that is not named here keeps what is written to it, and starts as 0. */
#include "base/clock.h"
#include "pci_gpu.h"

/* The top of a card's memory is its own. Firmware takes all that is stolen from it. */
#define CARD_USABLE_BYTES (CARD_BYTES - 16 * MIB)
#define CARD_STOLEN_BYTES MIB

enum {
    CLOCK_CONFIG = 0xd00,
    CLOCK_19_2_MHZ = 1 << 3 | 3 << 1,
    RENDER_WAKE_ACK = 0xd84,
    GMD_ID = 0xd8c,
    GT_WAKE_ACK_NEW = 0xdfc,
    STEERING_SEMAPHORE = 0xfd0,
    TILE_RANGE = 0x4900,
    TILE_GIB_SHIFT = 8,
    COMPUTE_ENGINE_FUSE = 0x9114,
    FIRST_COMPUTE_ENGINE = BIT(16),
    L3_FUSE = 0x9118,
    L3_FIRST_BANK = BIT(0),
    L3_TWO_NODES_OF_FOUR_BANKS = 3 << 16 | 0xf << 4, /* from Xe2 on */
    PRODUCTION_FUSE = 0x9120,
    IS_PRODUCTION_PART = BIT(2),
    EU_FUSE = 0x9134, /* the EUs that are off up to Xe-LP, and those that are on after it */
    ALL_EUS = 0xff,
    SLICE_FUSE = 0x9138,
    GEOMETRY_SUBSLICE_FUSE = 0x913c,
    MEDIA_FUSE = 0x9140,
    MEDIA_ALL_OFF = 0xf00ff,
    COMPUTE_SUBSLICE_FUSE = 0x9144,
    RESET = 0x941c,
    RESET_ALL = BIT(0),
    RESET_GUC = BIT(3),
    GT_WAKE = 0xa188,
    RENDER_WAKE = 0xa278,
    L2_INVALIDATE = 0xb404,

    GUC_STATUS = 0xc000,
    GUC_IN_RESET = BIT(0),
    GUC_RUNNING = BIT(31) | 0xf0 << 8 | 0x76 << 1, /* authentic, ready, past the boot ROM */
    GUC_MEMORY_SIZE = 0xc050,
    GUC_DMA_CONTROL = 0xc314,
    GUC_DMA_START = BIT(0),
    GUC_MEMORY_OFFSET = 0xc340,
    GUC_MEMORY_LOCKED = BIT(0),
    RENDER_TLB_INVALIDATE = 0xced8,
    COPY_TLB_INVALIDATE = 0xcee4,
    GUC_TLB_INVALIDATE = 0xcee8,
    OA_TLB_INVALIDATE = 0xceec,
    COMPUTE_TLB_INVALIDATE = 0xcf04,

    POWER_WELL_FUSES = 0x42000,
    POWER_INTERRUPTS = 0x444e8,
    MISC_INTERRUPTS = 0x444f8,
    POWER_WELLS = 0x45404,
    POWER_WELL_STATES = 0x55555555, /* each below the bit that requests it */
    DISPLAY_FUSE = 0x51000,
    DISPLAY_PIPES_OFF = BIT(30) | BIT(28) | BIT(22) | BIT(21),
    FUNCTION_RESET = 0x101010,
    CARD_MEMORY_READY = BIT(7), /* in the same register */
    FUNCTION_RESET_STATUS = 0x101018,
    FUNCTION_RESET_DONE = BIT(31),
    GRAPHICS_CONTROL = 0x108040,
    NO_STOLEN_MEMORY = 0xff << 8 | 3 << 6,
    STOLEN_BASE = 0x1080c0,
    GGTT_BASE = 0x108100,
    TILE_RANGE_NEW = 0x1083a0,
    GT_WAKE_ACK = 0x130044,
    FREQUENCY_LIMITS_NEW = 0x138000,
    EFFICIENT_FREQUENCY = 0x13800c,
    POWER_MAILBOX = 0x138124,
    POWER_COMMAND = 0xff,
    POWER_GET_CARD_STATUS = 0x7e,
    POWER_DATA = 0x138128,
    POWER_CARD_READY = 1,
    FREQUENCY_LIMITS = 0x145998,

    TILE_INTERRUPT = 0x190008,
    MASTER_INTERRUPT = 0x190010,
    MASTER_ENABLE = BIT(31),
    INTERRUPT_SOURCES = 0x190018,
    INTERRUPT_IDENTITY = 0x190060,
    IDENTITY_VALID = BIT(31),
    IDENTITY_CLASS_SHIFT = 16,
    INTERRUPT_SELECTOR = 0x190070,
    GUC_DOORBELL = 0x1901f0,
    TELEMETRY_ID = 0x35b004,
    TELEMETRY_OF_BATTLEMAGE = BIT(28) | 0xe2f8 << 12,
    PAGING_ENGINE_BASE = 0x3ee000, /* xe's own copy engine; its work runs on the other */
};

/* From an engine's base. */
enum {
    ENGINE_IDLE_LIMIT = 0x54,
    ENGINE_MODE = 0x9c,
    MODE_IDLE = BIT(9),
    ENGINE_RESET_CONTROL = 0xd0,
    RESET_REQUESTED = BIT(0),
    RESET_READY = BIT(1),
    ENGINE_TIMESTAMP = 0x358,
    ENGINE_TIMESTAMP_HIGH = 0x35c,
    ENGINE_STATUS_POINTERS = 0x3a0,
    ENGINE_QUEUE_CONTROL = 0x550,
    ENGINE_BYTES = 0x1000,
};

uint32_t registers[REGISTER_BYTES / sizeof(uint32_t)];
const uint32_t engine_bases[ENGINE_COUNT] = {0x2000, 0x22000, 0x1a000};
static const uint32_t engine_reset_bits[ENGINE_COUNT] = {BIT(1), BIT(2), BIT(1)};

static struct source {
    uint32_t bit, class;
    uint16_t events;
} sources[] = {
    [ENGINE_RENDER] = {.bit = BIT(0), .class = 0},
    [ENGINE_COPY] = {.bit = BIT(15), .class = 3},
    [ENGINE_COMPUTE] = {.bit = BIT(4), .class = 5},
    [SOURCE_GUC] = {.bit = BIT(25), .class = 4},
};

static bool interrupts_enabled;

/* From Meteor Lake on, a GPU tells its version, and has a tile above its GTs. */
static bool has_tile(void)
{
    return model.product->generation->has_compute_walker;
}

/* xe reads this fuse by the graphics version. */
static bool has_l3_nodes(void)
{
    return HW_IP_ARCHITECTURE(model.product->ip_version) >= 20;
}

static void describe_card(void)
{
    REGISTER(TILE_RANGE) = REGISTER(TILE_RANGE_NEW) = CARD_BYTES / GIB << TILE_GIB_SHIFT;
    REGISTER(GGTT_BASE) = CARD_USABLE_BYTES;
    REGISTER(STOLEN_BASE) = CARD_BYTES - CARD_STOLEN_BYTES;
    REGISTER(TELEMETRY_ID) = TELEMETRY_OF_BATTLEMAGE;
}

void registers_init(void)
{
    if (model.product->discrete)
        describe_card();
    REGISTER(CLOCK_CONFIG) = CLOCK_19_2_MHZ;
    REGISTER(GMD_ID) = has_tile() ? model.product->ip_version : 0;
    REGISTER(COMPUTE_ENGINE_FUSE) = FIRST_COMPUTE_ENGINE;
    REGISTER(L3_FUSE) = has_l3_nodes() ? L3_TWO_NODES_OF_FOUR_BANKS
                        : has_tile()   ? L3_FIRST_BANK
                                       : 0;
    REGISTER(PRODUCTION_FUSE) = IS_PRODUCTION_PART;
    REGISTER(EU_FUSE) = has_tile() ? ALL_EUS : 0;
    REGISTER(SLICE_FUSE) = 1;
    REGISTER(GEOMETRY_SUBSLICE_FUSE) = REGISTER(COMPUTE_SUBSLICE_FUSE) =
        low_bits(model.product->topology.subslices);
    REGISTER(MEDIA_FUSE) = has_tile() ? 0 : MEDIA_ALL_OFF;
    REGISTER(GUC_STATUS) = GUC_IN_RESET;
    REGISTER(POWER_WELL_FUSES) = UINT32_MAX;
    REGISTER(DISPLAY_FUSE) = DISPLAY_PIPES_OFF;
    REGISTER(GRAPHICS_CONTROL) = NO_STOLEN_MEMORY;
    REGISTER(PAGING_ENGINE_BASE + ENGINE_IDLE_LIMIT) = 1;
    for (enum engine_id engine = 0; engine < ENGINE_COUNT; engine++)
        REGISTER(engine_bases[engine] + ENGINE_IDLE_LIMIT) = 1;
    /* 300 to 1,200 MHz, in steps of 50, and of 50/3. */
    REGISTER(FREQUENCY_LIMITS) = 6 << 16 | 6 << 8 | 24;
    REGISTER(FREQUENCY_LIMITS_NEW) = 18 << 16 | 72;
    REGISTER(EFFICIENT_FREQUENCY) = 18;
}

static uint32_t pending_sources(void)
{
    uint32_t bits = 0;

    for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
        bits |= sources[i].events ? sources[i].bit : 0;
    return bits;
}

void raise_interrupt(unsigned source, uint16_t events)
{
    sources[source].events |= events;
    if (interrupts_enabled)
        send_msi();
}

static void select_source(uint32_t bit)
{
    for (struct source *source = sources; source < sources + ARRAY_SIZE(sources); source++) {
        if (source->bit == bit) {
            REGISTER(INTERRUPT_IDENTITY) =
                IDENTITY_VALID | source->class << IDENTITY_CLASS_SHIFT | source->events;
            source->events = 0;
        }
    }
}

static void reset(uint32_t domains)
{
    if (domains & (RESET_ALL | RESET_GUC)) {
        REGISTER(GUC_STATUS) = GUC_IN_RESET;
        guc_reset();
    }
    for (enum engine_id engine = 0; engine < ENGINE_COUNT; engine++)
        if (domains & (RESET_ALL | engine_reset_bits[engine]))
            execlists_reset(engine);
}

/* The upper half of the value says which bits of the lower half count. */
static uint32_t masked(uint32_t old, uint32_t value)
{
    return (old & ~(value >> 16)) | (value & value >> 16);
}

static enum engine_id engine_at(uint32_t offset)
{
    enum engine_id engine = 0;

    while (engine < ENGINE_COUNT && offset - engine_bases[engine] >= ENGINE_BYTES)
        engine++;
    return engine;
}

static uint32_t value_of(uint32_t offset)
{
    uint64_t ticks = (unsigned __int128)monotonic_ns() * TIMESTAMP_HZ / NS_PER_S;

    switch (engine_at(offset) < ENGINE_COUNT ? offset % ENGINE_BYTES : 0) {
    case ENGINE_MODE:
        return MODE_IDLE;
    case ENGINE_RESET_CONTROL:
        return REGISTER(offset) & RESET_REQUESTED ? RESET_REQUESTED | RESET_READY : 0;
    case ENGINE_TIMESTAMP:
        return ticks;
    case ENGINE_TIMESTAMP_HIGH:
        return ticks >> 32;
    }

    switch (offset) {
    case RENDER_WAKE_ACK:
        return REGISTER(RENDER_WAKE);
    case GT_WAKE_ACK:
    case GT_WAKE_ACK_NEW:
        return REGISTER(GT_WAKE);
    case POWER_WELLS:
        return (REGISTER(offset) & ~POWER_WELL_STATES) |
               (REGISTER(offset) >> 1 & POWER_WELL_STATES);
    case STEERING_SEMAPHORE:
        return 1;
    case TILE_INTERRUPT:
    case MASTER_INTERRUPT: /* Bit 0 stands for the first tile, and for the first bank. */
        return (interrupts_enabled ? MASTER_ENABLE : 0) | !!pending_sources();
    case INTERRUPT_SOURCES:
        return pending_sources();
    case FUNCTION_RESET:
        return model.product->discrete ? CARD_MEMORY_READY : 0;
    case FUNCTION_RESET_STATUS:
        return FUNCTION_RESET_DONE;
    case POWER_INTERRUPTS:
    case MISC_INTERRUPTS:
    case RESET: /* What these ask for is done at once. */
    case L2_INVALIDATE:
    case POWER_MAILBOX:
    case GUC_DMA_CONTROL:
    case RENDER_TLB_INVALIDATE:
    case COPY_TLB_INVALIDATE:
    case GUC_TLB_INVALIDATE:
    case OA_TLB_INVALIDATE:
    case COMPUTE_TLB_INVALIDATE:
        return 0;
    }
    return REGISTER(offset);
}

uint32_t register_read(uint32_t offset)
{
    uint32_t value = offset < REGISTER_BYTES ? value_of(offset) : 0;

    TRACE("read  %06x = %08x", offset, value);
    return value;
}

void register_write(uint32_t offset, uint32_t value)
{
    enum engine_id engine = engine_at(offset);

    TRACE("write %06x = %08x", offset, value);
    if (offset >= REGISTER_BYTES)
        return;

    if (engine < ENGINE_COUNT && offset % ENGINE_BYTES == ENGINE_STATUS_POINTERS)
        execlists_reset_status(engine);
    if (engine < ENGINE_COUNT && offset % ENGINE_BYTES == ENGINE_QUEUE_CONTROL)
        execlists_load(engine);

    switch (offset) {
    case GT_WAKE:
    case RENDER_WAKE:
        value = masked(REGISTER(offset), value);
        break;
    case RESET:
        reset(value);
        break;
    case GUC_MEMORY_SIZE:
    case GUC_MEMORY_OFFSET:
        value |= GUC_MEMORY_LOCKED;
        break;
    case GUC_DMA_CONTROL:
        if (masked(0, value) & GUC_DMA_START)
            REGISTER(GUC_STATUS) = GUC_RUNNING;
        break;
    case RENDER_TLB_INVALIDATE:
    case COMPUTE_TLB_INVALIDATE:
        soft_invalidate_tlbs();
        break;
    case POWER_MAILBOX:
        if ((value & POWER_COMMAND) == POWER_GET_CARD_STATUS)
            REGISTER(POWER_DATA) = POWER_CARD_READY;
        break;
    case GUC_DOORBELL:
        guc_notify();
        break;
    case TILE_INTERRUPT:
    case MASTER_INTERRUPT:
        if (offset == (has_tile() ? TILE_INTERRUPT : MASTER_INTERRUPT))
            interrupts_enabled = value & MASTER_ENABLE;
        if (interrupts_enabled && pending_sources())
            send_msi();
        break;
    case INTERRUPT_SELECTOR:
        select_source(value);
        break;
    }
    REGISTER(offset) = value;
}
