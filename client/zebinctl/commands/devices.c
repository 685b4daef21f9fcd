#include <stdio.h>
#include <string.h>

#include "zebinctl/commands/commands.h"
#include "zebinctl/job/document.h"
#include "zebinctl/options.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

void command_devices(void)
{
    struct zebind *zebind = session_open();
    bool narrowed = options.device || options.require_hardware;
    const struct zebind_device *chosen =
        narrowed ? session_choose_device(zebind, options.device) : NULL;
    json_auto_t *reply = session_call(zebind, "io.zebind.ListDevices", NULL);
    json_t *devices = json_object_get(reply, "devices"), *device;
    struct table table = {
        .headings = NAMES("NAME", "TARGET", "GENERATION", "DRIVER", "GROUP", "LOCAL", "BUFFER",
                          "COMPILER", "PREEMPTION", "FEATURES"),
    };
    size_t i;

    for (i = json_array_size(devices); i-- > 0;) {
        device = json_array_get(devices, i);
        if ((options.device &&
             strcmp(json_member_text(device, "name"), zebind_device_name(chosen)) != 0) ||
            (options.require_hardware && strcmp(json_member_text(device, "driver"), "soft") == 0))
            json_array_remove(devices, i);
    }
    if (options.json) {
        print_json_line(json_incref(reply));
        return;
    }
    json_array_foreach(devices, i, device) {
        for (const char *const *key =
                 NAMES("name", "target", "generation", "driver", "maxGroupSize");
             *key; key++)
            table_add_member(&table, device, *key);
        table_add(&table, "%s", format_bytes(json_member_integer(device, "maxLocalMemory")));
        table_add(&table, "%s", format_bytes(json_member_integer(device, "maxBufferSize")));
        table_add(&table, "%s", json_string_value(json_object_get(device, "compiler")) ?: "none");
        table_add_member(&table, device, "preemption");
        table_add_member(&table, device, "features");
    }
    table_print(&table);
    json_array_foreach(devices, i, device) {
        if (json_object_get(device, "whyNotMidThread"))
            printf("%s is not preempted in mid-thread: %s\n", json_member_text(device, "name"),
                   json_member_text(device, "whyNotMidThread"));
    }
}
