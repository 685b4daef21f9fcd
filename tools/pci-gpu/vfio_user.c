/* SPDX-License-Identifier: MIT */
/* The PCI function, served to QEMU's vfio-user-pci. QEMU itself emulates the BARs' addresses and
 * the MSI capability; it hands us the file behind guest memory, and an eventfd for the interrupt.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "pci_gpu.h"

enum command {
    VERSION = 1,
    DMA_MAP = 2,
    DMA_UNMAP = 3,
    GET_INFO = 4,
    GET_REGION_INFO = 5,
    GET_IRQ_INFO = 7,
    SET_IRQS = 8,
    REGION_READ = 9,
    REGION_WRITE = 10,
    RESET = 13,
};

enum {
    FLAG_REPLY = BIT(0),
    FLAG_NO_REPLY = BIT(4),
    FLAG_ERROR = BIT(5),
    MAX_DATA_BYTES = 4096,

    VENDOR_INTEL = 0x8086,
    CLASS_OTHER_DISPLAY = 0x0380, /* not VGA, so no firmware or arbiter takes an interest */
    CONFIG_GRAPHICS_CONTROL = 0x50,
    GRAPHICS_CONTROL_8M_GGTT = 3 << 6,
    CONFIG_MSI = 0xac,
};

struct header {
    uint16_t id, command;
    uint32_t size, flags, error;
};

struct access {
    uint64_t offset;
    uint32_t region, count;
    uint8_t data[MAX_DATA_BYTES];
};

struct region {
    struct vfio_region_info info;
    struct vfio_info_cap_header capability;
    uint32_t area_count, reserved;
    struct vfio_region_sparse_mmap_area area;
};

struct message {
    struct header header;
    union {
        struct {
            uint16_t major, minor;
            char json[MAX_DATA_BYTES];
        } version;
        struct {
            uint32_t size, flags;
            uint64_t offset, address, bytes;
        } map;
        struct {
            uint32_t size, flags;
            uint64_t address, bytes;
        } unmap;
        struct {
            uint32_t size, flags, regions, interrupts;
        } device;
        struct {
            uint32_t size, flags, index, start, count;
        } set_irqs;
        struct vfio_irq_info irq;
        struct region region;
        struct access access;
    };
};

union file_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static uint64_t region_sizes[VFIO_PCI_NUM_REGIONS] = {
    [VFIO_PCI_BAR0_REGION_INDEX] = REGISTER_BYTES + GGTT_BYTES,
    [VFIO_PCI_CONFIG_REGION_INDEX] = PCI_CFG_SPACE_SIZE,
};

static uint8_t config[PCI_CFG_SPACE_SIZE];
static int ggtt_file, card_file = -1, msi_event = -1;

static void set_config(unsigned offset, uint16_t value)
{
    memcpy(&config[offset], &value, sizeof(value));
}

int vfio_user_accept(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);

    set_config(PCI_VENDOR_ID, VENDOR_INTEL);
    set_config(PCI_DEVICE_ID, model.pci_id);
    set_config(PCI_STATUS, PCI_STATUS_CAP_LIST);
    set_config(PCI_REVISION_ID, 1);
    set_config(PCI_CLASS_DEVICE, CLASS_OTHER_DISPLAY);
    set_config(PCI_BASE_ADDRESS_0, PCI_BASE_ADDRESS_MEM_TYPE_64);
    set_config(PCI_BASE_ADDRESS_2, PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH);
    set_config(PCI_CAPABILITY_LIST, CONFIG_MSI);
    set_config(CONFIG_MSI, PCI_CAP_ID_MSI);
    set_config(CONFIG_MSI + PCI_MSI_FLAGS, PCI_MSI_FLAGS_64BIT);
    set_config(CONFIG_GRAPHICS_CONTROL, GRAPHICS_CONTROL_8M_GGTT);
    region_sizes[VFIO_PCI_BAR2_REGION_INDEX] = model.bar_bytes;
    ggtt_file = ggtt_create();
    if (model.product->discrete)
        card_file = card_create();

    if (strlen(path) >= sizeof(address.sun_path))
        errx(EXIT_FAILURE, "%s: too long for a socket", path);
    memcpy(address.sun_path, path, strlen(path) + 1);
    if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(listener, 1) < 0)
        err(EXIT_FAILURE, "%s", path);
    return accept(listener, NULL, NULL);
}

void send_msi(void)
{
    if (msi_event >= 0)
        eventfd_write(msi_event, 1);
}

static void access_registers(struct access *access, bool write)
{
    for (uint32_t done = 0; done < access->count; done += sizeof(uint32_t)) {
        uint32_t offset = access->offset + done, skew = offset % sizeof(uint32_t), value = 0;
        size_t bytes = access->count < sizeof(value) ? access->count : sizeof(value);

        if (write) {
            memcpy(&value, access->data + done, bytes);
            register_write(offset - skew, value << 8 * skew);
        } else {
            value = register_read(offset - skew) >> 8 * skew;
            memcpy(access->data + done, &value, bytes);
        }
    }
}

/* The total only grows, so it always covers the old one. */
static void count_read(uint32_t bytes)
{
    static uint64_t total;
    char text[32];

    total += bytes;
    if (pwrite(model.read_count_file, text, sprintf(text, "%" PRIu64 "\n", total), 0) < 0)
        err(EXIT_FAILURE, "cannot write the count of reads");
}

static void access_bar_2(struct access *access, bool write)
{
    void *place = (model.product->discrete ? card_pointer : ggtt_pointer)(access->offset);

    TRACE("%s BAR 2 %" PRIx64 ", %" PRIu32 " bytes", write ? "write" : "read",
          (uint64_t)access->offset, access->count);
    if (place && write)
        memcpy(place, access->data, access->count);
    else if (place)
        memcpy(access->data, place, access->count);
    if (!write && model.read_count_file >= 0)
        count_read(access->count);
}

static bool access_region(struct access *access, bool write)
{
    if (access->region >= VFIO_PCI_NUM_REGIONS || access->count > MAX_DATA_BYTES ||
        !range_fits(access->offset, access->count, region_sizes[access->region]))
        return false;

    if (access->region == VFIO_PCI_BAR0_REGION_INDEX)
        access_registers(access, write);
    else if (access->region == VFIO_PCI_BAR2_REGION_INDEX)
        access_bar_2(access, write);
    else if (!write)
        memcpy(access->data, config + access->offset, access->count);
    else if (access->offset == PCI_COMMAND)
        memcpy(config + PCI_COMMAND, access->data, access->count);
    return true;
}

/* The guest reaches the global page table directly, since a million messages would clear it
 * otherwise. So it does a card's memory, unless we must see its reads. */
static size_t describe_region(struct region *region, int *file)
{
    uint32_t index = region->info.index, room = region->info.argsz;
    uint64_t size = index < VFIO_PCI_NUM_REGIONS ? region_sizes[index] : 0;

    *region = (struct region){
        .info = {sizeof(region->info), .index = index, .size = size},
        .capability = {VFIO_REGION_INFO_CAP_SPARSE_MMAP, .version = 1},
        .area_count = 1,
        .area = {0, size},
    };
    if (size)
        region->info.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
    if (index == VFIO_PCI_BAR0_REGION_INDEX) {
        region->area = (struct vfio_region_sparse_mmap_area){REGISTER_BYTES, GGTT_BYTES};
        *file = ggtt_file;
    } else if (index == VFIO_PCI_BAR2_REGION_INDEX && model.read_count_file < 0) {
        *file = card_file;
    }
    if (*file < 0)
        return sizeof(region->info);

    region->info.argsz = sizeof(*region);
    region->info.flags |= VFIO_REGION_INFO_FLAG_MMAP;
    if (room < sizeof(*region))
        return sizeof(region->info);
    region->info.flags |= VFIO_REGION_INFO_FLAG_CAPS;
    region->info.cap_offset = sizeof(region->info);
    return sizeof(*region);
}

/* Turns the request into its reply, and returns the size of the reply's body, or -1. */
static ssize_t answer(struct message *message, int file, int *reply_file)
{
    static const char capabilities[] =
        "{\"capabilities\": {\"max_msg_fds\": 1, \"max_data_xfer_size\": 4096}}";

    switch (message->header.command) {
    case VERSION:
        memcpy(message->version.json, capabilities, sizeof(capabilities));
        return 2 * sizeof(uint16_t) + sizeof(capabilities);
    case DMA_MAP:
        if (file >= 0) {
            guest_add(message->map.address, message->map.bytes, file, message->map.offset);
            close(file);
        }
        return 0;
    case DMA_UNMAP:
        guest_remove(message->unmap.address, message->unmap.bytes);
        return sizeof(message->unmap);
    case GET_INFO:
        message->device.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET;
        message->device.regions = VFIO_PCI_NUM_REGIONS;
        message->device.interrupts = VFIO_PCI_NUM_IRQS;
        return sizeof(message->device);
    case GET_REGION_INFO:
        return describe_region(&message->region, reply_file);
    case GET_IRQ_INFO:
        message->irq.flags = VFIO_IRQ_INFO_EVENTFD;
        message->irq.count = message->irq.index == VFIO_PCI_MSI_IRQ_INDEX ||
                             message->irq.index == VFIO_PCI_ERR_IRQ_INDEX; /* or QEMU warns */
        return sizeof(message->irq);
    case SET_IRQS:
        if (message->set_irqs.index == VFIO_PCI_MSI_IRQ_INDEX) {
            close(msi_event);
            msi_event = file;
        }
        return 0;
    case REGION_READ:
        if (!access_region(&message->access, false))
            return -1;
        return offsetof(struct access, data) + message->access.count;
    case REGION_WRITE:
        return access_region(&message->access, true) ? (ssize_t)offsetof(struct access, data) : -1;
    case RESET:
        return 0;
    }
    warnx("vfio-user command %u is not implemented", message->header.command);
    return -1;
}

static bool receive(int socket, struct message *message, int *file)
{
    union file_control control;
    struct iovec vector = {&message->header, sizeof(message->header)};
    struct msghdr envelope = {.msg_iov = &vector,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof(control)};

    if (recvmsg(socket, &envelope, MSG_WAITALL) != sizeof(message->header) ||
        message->header.size < sizeof(message->header) || message->header.size > sizeof(*message))
        return false;
    if (CMSG_FIRSTHDR(&envelope))
        memcpy(file, CMSG_DATA(&control.header), sizeof(*file));

    ssize_t rest = message->header.size - sizeof(message->header);
    return !rest || recv(socket, &message->access, rest, MSG_WAITALL) == rest;
}

static bool reply(int socket, struct message *message, ssize_t body_bytes, int file)
{
    union file_control control = {.header = {CMSG_LEN(sizeof(file)), SOL_SOCKET, SCM_RIGHTS}};

    message->header.flags = FLAG_REPLY | (body_bytes < 0 ? FLAG_ERROR : 0);
    message->header.error = body_bytes < 0 ? EINVAL : 0;
    message->header.size = sizeof(message->header) + (body_bytes < 0 ? 0 : body_bytes);
    memcpy(CMSG_DATA(&control.header), &file, sizeof(file));

    struct msghdr envelope = {.msg_iov = &(struct iovec){message, message->header.size},
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = file < 0 ? 0 : sizeof(control)};
    return sendmsg(socket, &envelope, MSG_NOSIGNAL) >= 0;
}

bool vfio_user_serve(int socket)
{
    struct message message;
    int file = -1, reply_file = -1;

    if (!receive(socket, &message, &file))
        return false;

    ssize_t body_bytes = answer(&message, file, &reply_file);
    return message.header.flags & FLAG_NO_REPLY || reply(socket, &message, body_bytes, reply_file);
}
