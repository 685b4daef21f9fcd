#include "supervisor/config.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "base/yaml_tree.h"
#include "hw/product.h"
#include "hw/product_set.h"
#include "supervisor/listener.h"
#include "supervisor/setting.h"

#define SECOND_MS UINT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define MAX_MEMORY_BYTES (256 * KIB * GIB)
#define MAX_CONNECTIONS 65536
#define USUAL_TENANT_CONNECTIONS 1024

static const char *const soft_device_choices[] = {
    [CONTROL_SOFT_DEVICES_AUTO] = "auto",
    [CONTROL_SOFT_DEVICES_ON] = "on",
    [CONTROL_SOFT_DEVICES_OFF] = "off",
    NULL,
};

static const char *const priority_choices[] = {
    [PRIORITY_LOW] = "low",
    [PRIORITY_NORMAL] = "normal",
    [PRIORITY_HIGH] = "high",
    NULL,
};

#define DAEMON(member) .offset = offsetof(struct config, member)
#define POLICY(member) .offset = offsetof(struct policy, member)

static const struct setting daemon_settings[] = {
    {"total_connections", SETTING_NUMBER, DAEMON(total_connections), 1, MAX_CONNECTIONS},
    {"total_memory", SETTING_BYTES, DAEMON(total_memory_bytes), MIB, MAX_MEMORY_BYTES},
    {"spare_workers", SETTING_NUMBER, DAEMON(spare_workers), 0, 256},
    {"stop_grace", SETTING_MILLISECONDS, DAEMON(stop_grace_ms), 0, HOUR_MS},
    {"timeout_grace", SETTING_MILLISECONDS, DAEMON(timeout_grace_ms), 100, HOUR_MS},
    {"soft_devices", SETTING_CHOICE, DAEMON(soft_devices), .choices = soft_device_choices},
    {"soft_threads", SETTING_NUMBER, DAEMON(soft_threads), 0, 256},
    {"allow_unpreemptible", SETTING_SWITCH, DAEMON(allow_unpreemptible)},
    {0},
};

static const struct setting policy_settings[] = {
    {"allow", SETTING_SWITCH, POLICY(allow)},
    {"connections", SETTING_NUMBER, POLICY(connections), 1, MAX_CONNECTIONS},
    {"memory", SETTING_BYTES, POLICY(memory_bytes), MIB, MAX_MEMORY_BYTES},
    {"weight", SETTING_NUMBER, POLICY(weight), 1, CONFIG_MAX_WEIGHT},
    {"run_time", SETTING_MILLISECONDS, POLICY(run_time_ms), 1, 168 * HOUR_MS},
    {"default_run_time", SETTING_MILLISECONDS, POLICY(default_run_time_ms), 1, 168 * HOUR_MS},
    {"priority", SETTING_CHOICE, POLICY(priority), .choices = priority_choices},
    {"mid_thread_preemption", SETTING_SWITCH, POLICY(mid_thread_preemption)},
    {"strikes", SETTING_NUMBER, POLICY(strikes), 0, CONFIG_MAX_STRIKES},
    {"strike_period", SETTING_MILLISECONDS, POLICY(strike_period_ms), 1, 168 * HOUR_MS},
    {"compiles", SETTING_NUMBER, POLICY(compiles), 1, 256},
    {"compile_time", SETTING_MILLISECONDS, POLICY(compile_time_ms), 1, 168 * HOUR_MS},
    {"compile_memory", SETTING_BYTES, POLICY(compile_memory_bytes), MIB, MAX_MEMORY_BYTES},
    {0},
};

/* A kind of map in the file: its settings, and the keys that are read by other means. */
struct section {
    const struct setting *settings;
    const char *other_keys[6];
};

static const struct section top_section = {daemon_settings, {"compilers", "defaults", "tenants"}};
static const struct section defaults_section = {policy_settings, {"devices"}};
static const struct section rule_section = {policy_settings,
                                            {"name", "user", "group", "socket", "devices"}};
static const struct section compiler_section = {(const struct setting[]){{0}},
                                                {"ocloc", "libraries", "products"}};

static struct config *config_new(void)
{
    struct config *config = XNEW(struct config);

    *config = (struct config){
        .total_connections = 4096,
        .total_memory_bytes = setting_all_memory_bytes() / 4 * 3,
        .spare_workers = 2,
        .stop_grace_ms = 10 * SECOND_MS,
        .timeout_grace_ms = 30 * SECOND_MS,
        .compilers.compilers.list[0].products = product_set_all(),
        .defaults.name = "defaults",
    };
    config->defaults.policy = (struct policy){
        .allow = true,
        .weight = 1,
        .run_time_ms = 10 * MINUTE_MS,
        .default_run_time_ms = MINUTE_MS,
        .priority = PRIORITY_NORMAL,
        .mid_thread_preemption = true,
        .strikes = 20,
        .strike_period_ms = 5 * MINUTE_MS,
        .compiles = 4,
        .compile_time_ms = 10 * MINUTE_MS,
        .compile_memory_bytes = 8 * GIB,
    };
    return config;
}

void config_free(struct config *config)
{
    if (config)
        arena_finish(&config->arena);
    free(config);
}

DEFINE_CLEANUP(struct config *, config_free)

struct reader {
    const char *path;
    struct config *config;
};

PRINTF_LIKE(3)
static void complain(const struct reader *reader, unsigned line, const char *format, ...)
{
    char message[LOG_MAX_MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_error("%s:%u: %s", reader->path, line, message);
}

#define REFUSE(reader, node, ...) (complain(reader, (node)->line, __VA_ARGS__), false)

static bool is_other_key(const struct section *section, const char *key)
{
    for (const char *const *other = section->other_keys; *other; other++) {
        if (strcmp(*other, key) == 0)
            return true;
    }
    return false;
}

static struct near_name nearest_key(const struct section *section, const char *key)
{
    struct near_name search = {.given = key};

    if (section == &rule_section && (strcmp(key, "uid") == 0 || strcmp(key, "gid") == 0))
        return (struct near_name){.best = key[0] == 'u' ? "user" : "group"};
    for (const struct setting *setting = section->settings; setting->key; setting++)
        near_name_offer(&search, setting->key);
    for (const char *const *other = section->other_keys; *other; other++)
        near_name_offer(&search, *other);
    return search;
}

static const char *place_of_key(const char *key)
{
    if (setting_find(daemon_settings, key) || is_other_key(&top_section, key))
        return "at the top, not indented";
    if (setting_find(policy_settings, key) || is_other_key(&defaults_section, key))
        return "under \"defaults\", or in an entry of \"tenants\"";
    if (is_other_key(&compiler_section, key))
        return "in an entry of \"compilers\"";
    return is_other_key(&rule_section, key) ? "in an entry of \"tenants\"" : NULL;
}

static bool refuse_key(const struct reader *reader, const struct section *section,
                       const struct tree_node *node)
{
    const char *place = place_of_key(node->key);
    struct near_name near = nearest_key(section, node->key);

    if (place)
        return REFUSE(reader, node, "\"%s\" belongs %s", node->key, place);
    return REFUSE(reader, node, "unknown key \"%.100s\"%s", node->key,
                  did_you_mean(&near, "\"%s\"", "; zebind.yaml(5) lists them"));
}

static bool read_section(const struct reader *reader, const struct section *section,
                         const struct tree_node *map, void *structure)
{
    if (!map || tree_is_null(map))
        return true;
    if (map->kind != TREE_MAP)
        return REFUSE(reader, map, "expected lines of the form \"key: value\"");

    TREE_FOR_EACH(node, map) {
        const struct setting *setting = setting_find(section->settings, node->key);
        char expected[128];

        if (!setting && !is_other_key(section, node->key))
            return refuse_key(reader, section, node);
        if (!setting || setting_parse(setting, node->text, structure, expected, sizeof expected))
            continue;
        if (!*node->text)
            return REFUSE(reader, node, "\"%s\" must be %s", node->key, expected);
        return REFUSE(reader, node, "\"%s\" is \"%.100s\", but must be %s", node->key, node->text,
                      expected);
    }
    return true;
}

static bool read_id(const struct reader *reader, const char *key, const struct tree_node *node,
                    uint32_t *id)
{
    const struct passwd *user;
    const struct group *group;
    uint64_t number;

    if (node->kind != TREE_SCALAR || tree_is_null(node))
        return REFUSE(reader, node, "\"%s\" must be a name, a number, or a list of them", key);
    if (tree_to_unsigned(node, &number) && number < UINT32_MAX)
        *id = number;
    else if (strcmp(key, "user") == 0 && (user = getpwnam(node->text)))
        *id = user->pw_uid;
    else if (strcmp(key, "group") == 0 && (group = getgrnam(node->text)))
        *id = group->gr_gid;
    else
        return REFUSE(reader, node, "there is no %s \"%.100s\"", key, node->text);
    return true;
}

static bool read_ids(const struct reader *reader, const struct tree_node *node, struct id_set *set)
{
    if (!node)
        return true;

    set->ids = ARENA_NEW(&reader->config->arena, uint32_t, MAX(node->count, 1));
    if (node->kind != TREE_LIST || node->count == 0)
        return read_id(reader, node->key, node, &set->ids[set->count++]);
    TREE_FOR_EACH(item, node) {
        if (!read_id(reader, node->key, item, &set->ids[set->count++]))
            return false;
    }
    return true;
}

static bool read_socket(const struct reader *reader, const struct tree_node *node,
                        struct rule *rule)
{
    if (!node)
        return true;
    if (node->text[0] != '/' && node->text[0] != '@')
        return REFUSE(reader, node, "\"socket\" must be an absolute path");

    CLEANUP(free) char *name = listener_name(node->text);
    rule->socket = arena_strndup(&reader->config->arena, name, strlen(name));
    return true;
}

static bool read_name(const struct reader *reader, const struct tree_node *node, struct rule *rule)
{
    if (!node) {
        snprintf(rule->name, sizeof rule->name, "tenants[%zu]", reader->config->rule_count);
        return true;
    }
    if (!*node->text || strlen(node->text) >= sizeof rule->name)
        return REFUSE(reader, node, "\"name\" must be text of 1 to %zu bytes",
                      sizeof rule->name - 1);
    text_escape(rule->name, sizeof rule->name, node->text, strlen(node->text));
    return true;
}

/* A GPU that is absent now may be there after a reload. */
static bool could_name_a_device(const char *text)
{
    int end = 0;

    sscanf(text, "pci-%*8[0-9a-f]:%*2[0-9a-f]:%*2[0-9a-f].%*1[0-7]%n", &end);
    return end ? !text[end] : !!hw_product_by_target(strncmp(text, "soft-", 5) ? text : text + 5);
}

static bool read_device(const struct reader *reader, const struct tree_node *node,
                        struct control_device_choice *choice)
{
    if (!could_name_a_device(node->text))
        return REFUSE(reader, node,
                      "\"devices\" has \"%.100s\", but takes all, or names such as "
                      "pci-0000:03:00.0 and soft-dg2, and targets such as dg2",
                      node->text);
    if (choice->count == ARRAY_SIZE(choice->names))
        return REFUSE(reader, node, "\"devices\" can have %zu names", ARRAY_SIZE(choice->names));
    snprintf(choice->names[choice->count++], sizeof *choice->names, "%s", node->text);
    return true;
}

static bool read_policy(const struct reader *reader, const struct section *section,
                        const struct tree_node *map, struct policy *policy)
{
    if (!read_section(reader, section, map, policy))
        return false;

    const struct tree_node *devices = map ? tree_find(map, "devices") : NULL;
    if (!devices)
        return true;
    policy->devices.count = 0;
    if (devices->kind != TREE_LIST || devices->count == 0)
        return !strcmp(devices->text, "all") || read_device(reader, devices, &policy->devices);
    TREE_FOR_EACH(item, devices) {
        if (!read_device(reader, item, &policy->devices))
            return false;
    }
    return true;
}

static bool read_rule(const struct reader *reader, const struct tree_node *map, struct rule *rule)
{
    /* To list someone is to let them in, even where the defaults keep the rest out. */
    rule->policy = reader->config->defaults.policy;
    rule->policy.allow = true;

    if (!read_policy(reader, &rule_section, map, &rule->policy) ||
        !read_name(reader, tree_find(map, "name"), rule) ||
        !read_ids(reader, tree_find(map, "user"), &rule->users) ||
        !read_ids(reader, tree_find(map, "group"), &rule->groups) ||
        !read_socket(reader, tree_find(map, "socket"), rule))
        return false;
    if (!rule->users.count && !rule->groups.count && !rule->socket)
        return REFUSE(reader, map,
                      "an entry of \"tenants\" needs a \"user\", \"group\" or \"socket\"");
    return true;
}

static bool check_list(const struct reader *reader, const struct tree_node *list, size_t most)
{
    if (list->kind != TREE_LIST)
        return REFUSE(reader, list, "\"%s\" must be a list; start each entry with \"- \"",
                      list->key);
    if (list->count > most)
        return REFUSE(reader, list, "\"%s\" has %zu entries, and the limit is %zu", list->key,
                      list->count, most);
    return true;
}

static bool read_rules(const struct reader *reader, const struct tree_node *list)
{
    struct config *config = reader->config;

    if (!list || tree_is_null(list))
        return true;
    if (!check_list(reader, list, CONFIG_MAX_RULES))
        return false;

    config->rules = ARENA_NEW(&config->arena, struct rule, list->count);
    TREE_FOR_EACH(entry, list) {
        if (!read_rule(reader, entry, &config->rules[config->rule_count]))
            return false;
        config->rule_count++;
    }
    return true;
}

static bool read_path(const struct reader *reader, const struct tree_node *node,
                      char path[CONTROL_PATH_BYTES])
{
    if (!node)
        return true;
    if (node->text[0] != '/' || strlen(node->text) >= CONTROL_PATH_BYTES)
        return REFUSE(reader, node, "\"%s\" must be an absolute path of at most %d bytes",
                      node->key, CONTROL_PATH_BYTES - 1);
    snprintf(path, CONTROL_PATH_BYTES, "%s", node->text);
    return true;
}

static bool read_range(const struct reader *reader, const struct tree_node *node,
                       uint64_t *products)
{
    uint64_t range = product_set_parse(node->text);

    *products |= range;
    if (!range)
        return REFUSE(reader, node,
                      "\"products\" has \"%.100s\", but takes targets such as dg2, and ranges "
                      "from older to newer such as \"bdw:icllp\" and \"mtl:\"",
                      node->text);
    return true;
}

static bool read_products(const struct reader *reader, const struct tree_node *node,
                          uint64_t *products)
{
    *products = node ? 0 : product_set_all();
    if (!node)
        return true;
    if (node->kind != TREE_LIST || node->count == 0)
        return read_range(reader, node, products);
    TREE_FOR_EACH(item, node) {
        if (!read_range(reader, item, products))
            return false;
    }
    return true;
}

static bool read_compilers(const struct reader *reader, const struct tree_node *list)
{
    struct control_toolchain *toolchain = reader->config->compilers.toolchains;
    struct control_compiler *compiler = reader->config->compilers.compilers.list;

    if (!list || tree_is_null(list))
        return true;
    if (!check_list(reader, list, CONTROL_MAX_COMPILERS))
        return false;

    compiler->products = 0;
    TREE_FOR_EACH(entry, list) {
        if (!read_section(reader, &compiler_section, entry, NULL) ||
            !read_path(reader, tree_find(entry, "ocloc"), toolchain->ocloc) ||
            !read_path(reader, tree_find(entry, "libraries"), toolchain->libraries) ||
            !read_products(reader, tree_find(entry, "products"), &compiler->products))
            return false;
        toolchain++;
        compiler++;
    }
    return true;
}

static bool parse(const struct reader *reader, const char *bytes, size_t size)
{
    static const struct tree_limits limits = {.max_nodes = 1 << 18, .max_anchors = 256};
    struct config *config = reader->config;
    struct arena arena = {0};
    struct tree_problem problem;
    const struct tree_node *top = tree_parse(bytes, size, limits, &arena, &problem);

    if (!top)
        complain(reader, problem.line, "%s", problem.message);
    bool good = top && read_section(reader, &top_section, top, config) &&
                read_policy(reader, &defaults_section, tree_find(top, "defaults"),
                            &config->defaults.policy) &&
                read_compilers(reader, tree_find(top, "compilers")) &&
                read_rules(reader, tree_find(top, "tenants"));
    arena_finish(&arena);
    return good;
}

static bool read_file(const struct config_source *source, struct config *config)
{
    CLEANUP(free) char *bytes = xcalloc(CONFIG_MAX_BYTES + 1, 1);
    FILE *file = fopen(source->path, "re");

    if (!file && errno == ENOENT && source->may_be_missing)
        return true;

    size_t size = file ? fread(bytes, 1, CONFIG_MAX_BYTES + 1, file) : 0;
    bool failed = !file || ferror(file);

    if (failed)
        log_error("cannot read %s: %m", source->path);
    else if (size > CONFIG_MAX_BYTES)
        log_error("%s is larger than the limit of %d bytes", source->path, CONFIG_MAX_BYTES);
    if (file)
        fclose(file);
    return !failed && size <= CONFIG_MAX_BYTES &&
           parse(&(struct reader){source->path, config}, bytes, size);
}

struct config *config_load(const struct config_source *source)
{
    CLEANUP(config_free) struct config *config = config_new();

    if (source->path && !read_file(source, config))
        return NULL;
    for (size_t i = 0; i < source->override_count; i++) {
        const struct config_override *override = &source->overrides[i];
        char expected[128];

        if (!setting_parse(setting_find(daemon_settings, override->key), override->text, config,
                           expected, sizeof expected)) {
            log_error("--%s is \"%s\", but must be %s", override->flag, override->text, expected);
            return NULL;
        }
    }
    return TAKE_POINTER(config);
}

static bool rule_matches(const struct rule *rule, const struct peer *peer)
{
    bool user = rule->users.count == 0, group = rule->groups.count == 0;

    for (size_t i = 0; i < rule->users.count; i++)
        user |= rule->users.ids[i] == peer->uid;
    for (size_t i = 0; i < rule->groups.count; i++)
        group |= peer_is_in_group(peer, rule->groups.ids[i]);
    return user && group && (!rule->socket || strcmp(rule->socket, peer->socket) == 0);
}

const struct rule *config_match(const struct config *config, const struct peer *peer)
{
    for (size_t i = 0; i < config->rule_count; i++) {
        if (rule_matches(&config->rules[i], peer))
            return &config->rules[i];
    }
    return &config->defaults;
}

/* By default no tenant can take all that the daemon has. */
struct policy config_policy(const struct config *config, const struct rule *rule)
{
    struct policy policy = rule->policy;

    if (!policy.connections)
        policy.connections = CLAMP(config->total_connections * 3 / 4, 1, USUAL_TENANT_CONNECTIONS);
    if (!policy.memory_bytes)
        policy.memory_bytes = MAX(config->total_memory_bytes / 3 * 2, MIB);
    policy.default_run_time_ms = MIN(policy.default_run_time_ms, policy.run_time_ms);
    return policy;
}

static void warn_of_rule(const struct config *config, const struct rule *rule)
{
    const struct policy policy = config_policy(config, rule);
    const char *key = policy.memory_bytes >= config->total_memory_bytes ? "memory"
                      : policy.connections >= config->total_connections ? "connections"
                                                                        : NULL;

    if (key && policy.allow)
        log_warning(
            "one tenant of %s can lock out all others: its \"%s\" is not below \"total_%s\"",
            rule->name, key, key);
}

void config_warn(const struct config *config)
{
    warn_of_rule(config, &config->defaults);
    for (size_t i = 0; i < config->rule_count; i++)
        warn_of_rule(config, &config->rules[i]);
}

static void print_text(FILE *out, const char *prefix, const char *text)
{
    fprintf(out, "%s'", prefix);
    for (; *text; text++)
        fprintf(out, *text == '\'' ? "'%c" : "%c", *text);
    fputs("'\n", out);
}

static void print_ids(FILE *out, const char *key, const struct id_set *set)
{
    if (set->count == 0)
        return;
    fprintf(out, "    %s: [", key);
    for (size_t i = 0; i < set->count; i++)
        fprintf(out, "%s%u", i ? ", " : "", set->ids[i]);
    fputs("]\n", out);
}

static void print_compilers(FILE *out, const struct control_survey *survey)
{
    const struct control_compiler *list = survey->compilers.list;

    fputs(list[0].products ? "compilers:\n" : "compilers: []\n", out);
    for (size_t i = 0; i < CONTROL_MAX_COMPILERS && list[i].products; i++) {
        const struct control_toolchain *toolchain = &survey->toolchains[i];
        CLEANUP(free) char *products = product_set_format(list[i].products);

        fprintf(out, "  - products: [%s]\n", products);
        if (*toolchain->ocloc)
            print_text(out, "    ocloc: ", toolchain->ocloc);
        if (*toolchain->libraries)
            print_text(out, "    libraries: ", toolchain->libraries);
    }
}

static void print_policy(FILE *out, const char *indent, struct policy policy)
{
    settings_print(out, indent, policy_settings, &policy);
    fprintf(out, "%sdevices: %s", indent, policy.devices.count ? "" : "all\n");
    for (size_t i = 0; i < policy.devices.count; i++)
        fprintf(out, "%s'%s'%s", i ? ", " : "[", policy.devices.names[i],
                i + 1 < policy.devices.count ? "" : "]\n");
}

void config_print(const struct config *config, FILE *out)
{
    settings_print(out, "", daemon_settings, config);
    print_compilers(out, &config->compilers);
    fputs("defaults:\n", out);
    print_policy(out, "  ", config_policy(config, &config->defaults));
    fputs(config->rule_count ? "tenants:\n" : "tenants: []\n", out);

    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];

        print_text(out, "  - name: ", rule->name);
        print_ids(out, "user", &rule->users);
        print_ids(out, "group", &rule->groups);
        if (rule->socket)
            print_text(out, "    socket: ", rule->socket);
        print_policy(out, "    ", config_policy(config, rule));
    }
}
