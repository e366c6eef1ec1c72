/*
 * A policy either parses or says why not, and what it says is safe for a terminal. Each line "===="
 * starts a file that it includes.
 */
#include "core/policy/policy_parser.h"

#include "lib/base/text.h"
#include "lib/os/path.h"

#define SEPARATOR "\n====\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int list_plugin_keys(struct list *keys, struct report *report)
{
    (void)report;
    if (list_add_text(keys, "mcp") < 0 || list_add_text(keys, "credentials") < 0)
        return -1;
    return list_add_text(keys, "network.requests");
}

static int read_files(struct policy *policy, const char *bytes, size_t size, struct report *report)
{
    struct parser_input input = {"policy.yaml", KEY_POLICY, list_plugin_keys};
    for (const char *end = NULL; (end = memmem(bytes, size, SEPARATOR, strlen(SEPARATOR)));) {
        size_t length = (size_t)(end - bytes);
        if (parser_read_bytes(policy, input, bytes, length, report) < 0)
            return -1;
        bytes += length + strlen(SEPARATOR);
        size -= length + strlen(SEPARATOR);
        input.included_directory = "/included";
    }
    return parser_read_bytes(policy, input, bytes, size, report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_policy struct policy policy = {.directory = strdup("/project")};
    cleanup_report struct report report = {0};
    int result = read_files(&policy, (const char *)data, size, &report);
    const char *problems = report_text(&report);
    if ((result < 0) != (*problems != '\0') || !text_is_utf8(problems) || strchr(problems, '\x1b'))
        abort();
    const struct policy_rule *grant = NULL;
    for (size_t i = 0; (grant = rule_set_get(&policy.rules, "filesystem.write", i)); i++)
        if (!path_is_absolute(grant->api.value) || path_is_root(grant->api.value))
            abort();
    return 0;
}
