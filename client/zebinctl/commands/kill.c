#include <stdio.h>
#include <string.h>

#include "zebinctl/commands/commands.h"
#include "zebinctl/job/document.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

static void add_selector(json_t *parameters, const char *operand)
{
    const char *equals = strchr(operand, '=');
    const char *key =
        equals ? arena_strndup(&process_arena, operand, equals - operand) : "connection";
    const char *text = equals ? equals + 1 : operand;
    bool numeric = !strcmp(key, "connection") || !strcmp(key, "uid") || !strcmp(key, "pid");
    uint64_t number;

    if (json_object_get(parameters, key))
        die(EXIT_USAGE, "give one %s at a time", key);
    if (numeric && tree_to_unsigned(&(struct tree_node){.text = text}, &number) &&
        number <= INT64_MAX)
        json_object_set_new(parameters, key, json_integer(number));
    else if (strcmp(key, "socket") == 0)
        json_object_set_new(parameters, key, json_text(text));
    else
        die(EXIT_USAGE, "'%s' is none of ID, uid=NUMBER, pid=NUMBER and socket=PATH", operand);
}

void command_kill(void)
{
    json_t *parameters = json_object();
    char *text = NULL;

    for (size_t i = 0; i < options.operand_count; i++)
        add_selector(parameters, options.operands[i]);
    CLEANUP(free) char *request = json_dumps(parameters, 0);
    json_decref(parameters);

    struct zebind *zebind = session_open_admin();
    int status = zebind_call(zebind, "io.zebind.admin.Kill", request, NULL, 0, &text);
    if (status && strcmp(zebind_error_subject(zebind), "io.zebind.admin.NoSuchConnection") == 0)
        die(EXIT_MISMATCH, "%s", zebind_error_message(zebind));
    session_check(zebind, status);

    json_auto_t *reply = session_parse_reply(text);
    if (options.json)
        print_json_line(json_incref(reply));
    else
        printf("Ended: %s\n", json_member_text(reply, "killed"));
}
