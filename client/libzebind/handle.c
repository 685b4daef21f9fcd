#include "libzebind/handle.h"

int handle_create(struct zebind *zebind, struct request request, struct handle **handle)
{
    HOLD_CONNECTION(zebind);
    json_auto_t *reply = NULL;
    int status = connection_call(zebind, request, &reply);

    if (status)
        return status;
    *handle = malloc(sizeof **handle);
    if (!*handle)
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
    **handle =
        (struct handle){zebind, zebind->connection_number, TAKE_POINTER(reply), zebind->handles};
    zebind->handles = *handle;
    return ZEBIND_OK;
}

json_t *handle_number(const struct handle *handle, const char *key)
{
    bool current = handle->connection_number == handle->zebind->connection_number;

    return current ? json_object_get(handle->reply, key) : NULL;
}

static int release(struct handle *handle, const char *key, const char *list_key)
{
    if (!handle)
        return ZEBIND_OK;

    HOLD_CONNECTION(handle->zebind);
    json_t *number = handle_number(handle, key);
    if (number && !handle->zebind->transport.ended.status) {
        struct request request = {
            .method = "io.zebind.Release",
            .parameters = json_pack("{s:[O]}", list_key, number),
        };
        int status = connection_call(handle->zebind, request, NULL);
        if (status)
            return status;
    }
    struct handle **link = &handle->zebind->handles;
    while (*link != handle)
        link = &(*link)->next;
    *link = handle->next;
    json_decref(handle->reply);
    free(handle);
    return ZEBIND_OK;
}

int zebind_release_program(struct zebind_program *program)
{
    return release((struct handle *)program, "program", "programs");
}

int zebind_release_prepared(struct zebind_prepared *prepared)
{
    return release((struct handle *)prepared, "prepared", "prepared");
}
