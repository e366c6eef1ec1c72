#include "core/policy/includes.h"

#include "core/policy/installation.h"
#include "core/policy/policy_parser.h"
#include "core/policy/yaml_tree.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

enum {
    MAX_INCLUDES = 32
};

/* A file, and the one that includes it. */
struct include_chain {
    const char *path; /* NULL for a policy that is no file */
    const struct include_chain *outer;
};

static int read_from(struct policy *policy, size_t first, const struct include_chain *chain,
                     struct report *report);

static size_t count_includes(const struct policy *policy)
{
    size_t count = 0;
    while (rule_set_get(&policy->settings, "include", count))
        count++;
    return count;
}

static bool is_in_chain(const struct include_chain *chain, const char *path)
{
    while (chain && !(chain->path && path_equal(chain->path, path)))
        chain = chain->outer;
    return chain != NULL;
}

static bool was_read(const struct policy *policy, const char *path)
{
    for (size_t i = 0; i < policy->includes.count; i++)
        if (path_equal(((const struct included_file *)policy->includes.items[i])->path, path))
            return true;
    return false;
}

static int parse(struct policy *policy, const struct included_file *file,
                 const struct warden_rule *rule, struct report *report)
{
    cleanup_buffer struct buffer text = {0};
    struct error error;
    if (file_read(file->path, YAML_TREE_MAX_BYTES, &text, &error) < 0)
        return report_add(report, rule->origin, "include: %s", error.message);
    struct parser_input input = {file->path, KEY_POLICY, installation_plugin_keys, file->directory};
    return parser_read_bytes(policy, input, buffer_string(&text), text.length, report);
}

static int read_one(struct policy *policy, const struct warden_rule *rule,
                    const struct include_chain *chain, struct report *report)
{
    struct os_status status;
    cleanup_free char *path = os_real_path(rule->value);
    if (!path || os_stat(path, &status) < 0)
        return report_add(report, rule->origin, "include: cannot open %s: %s", rule->value,
                          strerror(errno));
    if (status.kind != OS_FILE)
        return report_add(report, rule->origin, "include: %s is not a regular file", path);
    if (is_in_chain(chain, path))
        return report_add(report, rule->origin, "include: a cycle, as %s includes this file", path);
    if (was_read(policy, path))
        return 0;
    if (policy->includes.count == MAX_INCLUDES)
        return report_add(report, rule->origin, "include: more than %d files", MAX_INCLUDES);
    struct included_file *file = list_new(&policy->includes, sizeof *file);
    if (!file || !(file->directory = path_parent(path)))
        return report_add(report, NULL, "out of memory");
    file->path = steal(&path);
    size_t first = count_includes(policy);
    if (parse(policy, file, rule, report) < 0)
        return -1;
    return read_from(policy, first, &(struct include_chain){file->path, chain}, report);
}

static int read_from(struct policy *policy, size_t first, const struct include_chain *chain,
                     struct report *report)
{
    size_t end = count_includes(policy);
    for (size_t i = first; i < end; i++)
        if (read_one(policy, &rule_set_get(&policy->settings, "include", i)->api, chain, report) <
            0)
            return -1;
    return 0;
}

/* They need no claim, so they stay settings. */
static int show_to_plugins(struct policy *policy, struct report *report)
{
    struct policy_rule *rule = NULL;
    for (size_t i = 0; (rule = rule_set_get(&policy->settings, "include", i)); i++)
        if (rule_set_show(&policy->rules, rule) < 0)
            return report_add(report, NULL, "out of memory");
    return 0;
}

int includes_read(struct policy *policy, struct report *report)
{
    size_t own = policy->rules.all.count;
    int result = read_from(policy, 0, &(struct include_chain){policy->path}, report);
    for (size_t i = own; i < policy->rules.all.count; i++)
        ((struct policy_rule *)policy->rules.all.items[i])->is_included = true;
    return result < 0 ? -1 : show_to_plugins(policy, report);
}
