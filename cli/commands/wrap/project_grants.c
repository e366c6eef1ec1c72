/*
 * An entry that its project has put under a policy is never redrafted. The user approves what that
 * grants. STATE/approvals/v1/ID holds a digest of all that was approved, and then the lines shown.
 */
#include "cli/commands/wrap/config.h"

#include "cli/common/grant_flags.h"
#include "cli/traces/path_classes.h"
#include "lib/base/quote.h"
#include "lib/base/short_hash.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"
#include "lib/security/redact.h"
#include "lib/security/sensitive_paths.h"

enum {
    MAX_APPROVAL_BYTES = 64 * 1024 * 1024
};

struct project_review {
    struct server_entry *server;
    struct home home;
    struct policy policy;
    struct report problems;
    struct buffer content; /* what the digest covers */
    bool runs_command;     /* a credential's, outside the sandbox */
};

static void project_review_free(struct project_review *review)
{
    home_free(&review->home);
    policy_free(&review->policy);
    report_free(&review->problems);
    buffer_free(&review->content);
}

void project_grants_free(struct project_grants *grants)
{
    free_pointer(&grants->path);
    list_free(&grants->lines);
    list_free(&grants->approved);
}

static void require_review(struct project_review *review, bool condition, const char *why)
{
    if (condition && !review->server->project_grants.needs_review)
        review->server->project_grants.needs_review = why;
}

/* Clients differ in which placeholders they fill in, so only one at the start can be checked. */
static bool has_inner_placeholder(const char *value)
{
    const char *end = text_after(value, "${") ? strchr(value, '}') : NULL;
    return strpbrk(end ? end : value, "${") || text_match("${env:*:-*", value, false);
}

static bool leads_elsewhere(const char *base, const char *text, const char *real)
{
    cleanup_free char *path =
        base && !path_is_absolute(text) ? text_format("%s/%s", base, text) : strdup(text);
    cleanup_free char *other = path ? os_real_path(path) : NULL;
    return other ? !real || !path_equal(other, real) : errno == ENOMEM;
}

/* A client may ignore a placeholder or `cwd`, and the kernel follows a link before "..". */
static bool is_ambiguous(const struct server_entry *server, const char *value, const char *path)
{
    const char *const bases[] = {server->directory, server->project};
    cleanup_free char *real = os_real_path(path);
    cleanup_free char *expanded = server_expand(server, value, NULL);
    bool found = !expanded;
    for (size_t i = 0; i < COUNT(bases) && !found; i++)
        found = leads_elsewhere(bases[i], value, real) || leads_elsewhere(bases[i], expanded, real);
    return found;
}

/* NULL, with a problem, if only the client knows it. */
static char *expand_flag(struct project_review *review, const char *value, bool is_path)
{
    const struct server_entry *server = review->server;
    cleanup_free char *text = server_expand(server, value, NULL);
    if (text && (strstr(text, "${") || (is_path && has_inner_placeholder(value)) ||
                 (is_path && !server->directory && !path_is_absolute(text)))) {
        report_add(&review->problems, NULL, "only the client knows %s", value);
        return NULL;
    }
    char *result = !text || !is_path
                       ? steal(&text)
                       : path_expand(server->directory ? server->directory : review->home.given,
                                     review->home.given, text);
    if (!result)
        report_add(&review->problems, NULL, "out of memory");
    return result;
}

static int read_policy(struct project_review *review)
{
    struct os_status status;
    const char *named = server_flag(review->server, "--policy");
    char **path = &review->server->project_grants.path;
    if (!named)
        return 0;
    if (!(*path = expand_flag(review, named, true)))
        return -1;
    if (is_ambiguous(review->server, named, *path))
        return report_add(&review->problems, NULL, "%s could mean two different files", named);
    if (os_stat(*path, &status) == 0 && status.kind != OS_FILE)
        return report_add(&review->problems, NULL, "%s is not a regular file", *path);
    return policy_read(&review->policy, *path, &review->problems);
}

/* Any flag but a grant, such as --plugin-dir, would put the project's code outside the sandbox. */
static int read_flag(struct project_review *review, const char *word, const char *value)
{
    for (const struct grant_kind *kind = grant_kinds; kind < grant_kinds + COUNT(grant_kinds);
         kind++) {
        const char *rest = text_after(word, "--") ? text_after(word + 2, kind->flag) : NULL;
        if (!rest || (*rest && *rest != '='))
            continue;
        bool is_path = text_equal(kind->type, "file");
        cleanup_free char *text = expand_flag(review, value, is_path);
        require_review(review, text && is_path && is_ambiguous(review->server, value, text),
                       "a path in its line could mean two different files");
        return text ? policy_add(&review->policy, kind->key, text, word, &review->problems) : -1;
    }
    if (text_equal(word, "--policy") || text_after(word, "--policy="))
        return 0;
    return report_add(&review->problems, NULL, "the project gives Warden the flag %s", word);
}

static int read_flags(struct project_review *review)
{
    const char *const *word = list_strings(&review->server->words);
    for (size_t i = 2; i < review->server->prefix_count && !text_equal(word[i], "--"); i++) {
        const char *flag = word[i];
        const char *value = strchr(flag, '=') ? strchr(flag, '=') + 1 : word[++i];
        if (read_flag(review, flag, value ? value : "") < 0)
            return -1;
    }
    const char *program = server_line(review->server)[0];
    if (program && strspn(program, "${") &&
        !text_equal(word[review->server->prefix_count - 1], "--"))
        return report_add(&review->problems, NULL, "%s could become a flag; put -- before it",
                          program);
    return 0;
}

/* A link in the project may lead anywhere, and the next pull may change it. */
static void add_path(struct project_review *review, const char *path, struct buffer *line)
{
    cleanup_free char *real = path_resolve_existing(path);
    line->failed |= !real && errno == ENOMEM;
    if (real && !path_equal(real, path))
        buffer_printf(line, ", which leads to %s", real);
    bool is_secret = sensitive_path_containing(review->home.given, path, SENSITIVE_HIDDEN) ||
                     (real && sensitive_path_containing(review->home.real, real, SENSITIVE_HIDDEN));
    bool is_executed = real && text_after(buffer_string(line), "filesystem.write") &&
                       sensitive_path_containing(review->home.real, real, SENSITIVE_AUTO_EXECUTED);
    buffer_text(line, is_secret ? " (a secret)" : is_executed ? " (auto-executed)" : "");
    require_review(review, is_secret, "it grants a secret");
    require_review(review, is_executed, "it can change a file that runs outside the sandbox");
    require_review(review, !real || !path_below(review->server->config->project, real),
                   "it grants a path outside the project");
}

static int add_rule(struct project_review *review, const char *prefix,
                    const struct policy_rule *rule)
{
    const char *key = rule->api.key;
    cleanup_buffer struct buffer line = {0};
    struct buffer safe = {0};
    if (rule->children.count > 0 || text_equal(key, "version"))
        return 0;
    buffer_printf(&line, "%s%s: %s", prefix, key,
                  credential_in_text(rule->api.value) && !rule->parent ? "***" : rule->api.value);
    if (text_equal(key, "filesystem.read") || text_equal(key, "filesystem.write"))
        add_path(review, rule->api.value, &line);
    if (text_equal(key, "filesystem.project") && server_starts_outside(review->server)) {
        buffer_printf(&line, ", for %s", review->server->directory);
        add_path(review, review->server->directory, &line);
    }
    review->runs_command |= text_match("credentials.*.from.command*", key, false);
    require_review(review,
                   review->runs_command || text_match("credentials.*.from.file*", key, false),
                   "a credential comes from a command or a file");
    require_review(review, *prefix || text_equal(key, "plugins") || text_equal(key, "audit.sinks"),
                   "it chooses Warden's plugins");
    safe.failed = line.failed;
    quote_terminal(&safe, buffer_string(&line));
    return list_give(&review->server->project_grants.lines, buffer_finish(&safe));
}

static int add_rules(struct project_review *review, const char *prefix,
                     const struct rule_set *rules)
{
    for (size_t i = 0; i < rules->all.count; i++)
        if (add_rule(review, prefix, rules->all.items[i]) < 0)
            return -1;
    return 0;
}

static void add_texts(struct buffer *content, const char *const *text)
{
    for (; *text; text++)
        buffer_add(content, *text, strlen(*text) + 1);
}

/* A credential's command gets them too, and one such as PATH or BASH_ENV decides what it runs. */
static int add_variables(struct project_review *review)
{
    const struct hashmap *variables = &review->server->variables;
    for (size_t i = 0; review->runs_command && i < hashmap_count(variables); i++) {
        struct buffer line = {0};
        const char *name = hashmap_key(variables, i);
        add_texts(&review->content,
                  (const char *const[]){name, *(char **)hashmap_value(variables, i), NULL});
        buffer_text(&line, "the credential's command gets the entry's variable ");
        quote_terminal(&line, name);
        if (list_give(&review->server->project_grants.lines, buffer_finish(&line)) < 0)
            return -1;
    }
    return 0;
}

static void add_file(struct project_review *review, const char *path)
{
    struct error error;
    require_review(review, !path_below(review->server->config->project, path),
                   "it uses a policy outside the project");
    review->content.failed |= file_read(path, MAX_APPROVAL_BYTES, &review->content, &error) < 0;
}

static int describe(struct project_review *review)
{
    struct project_grants *grants = &review->server->project_grants;
    const struct policy *policy = &review->policy;
    if (add_rules(review, "", &policy->settings) < 0 || add_rules(review, "", &policy->rules) < 0 ||
        add_variables(review) < 0)
        return -1;
    for (size_t i = 0; i < policy->plugins.count; i++)
        if (add_rules(review, "options.",
                      &((const struct plugin_choice *)policy->plugins.items[i])->options) < 0)
            return -1;
    /* A path through /proc/self/cwd leads elsewhere for the server than it does here. */
    const char *directory = review->server->directory;
    require_review(review, directory && !path_equal(directory, review->server->config->project),
                   "it starts in a folder other than the project's");
    add_texts(&review->content, list_strings(&review->server->words) + 1);
    add_texts(&review->content, list_strings(&grants->lines));
    if (policy->path)
        add_file(review, policy->path);
    for (size_t i = 0; i < policy->includes.count; i++)
        add_file(review, ((const struct included_file *)policy->includes.items[i])->path);
    short_hash(buffer_string(&review->content), review->content.failed ? 0 : review->content.length,
               grants->digest, sizeof grants->digest);
    return review->content.failed ? -1 : 0;
}

static char *approval_path(const struct server_entry *server)
{
    cleanup_free char *state = os_state_directory();
    return state ? text_format("%s/approvals/v1/%s", state, server->id) : NULL;
}

/* An approval that cannot be read is none. */
static int compare_with_approval(struct server_entry *server)
{
    struct project_grants *grants = &server->project_grants;
    cleanup_buffer struct buffer stored = {0};
    struct error error;
    cleanup_free char *path = approval_path(server);
    if (!path)
        return -1;
    bool exists = file_read(path, MAX_APPROVAL_BYTES, &stored, &error) == 0;
    const char *text = exists ? buffer_string(&stored) : "";
    for (const char *end = strchr(text, '\n'); end && end[1]; end = strchr(end + 1, '\n'))
        if (list_give(&grants->approved, text_slice(end + 1, strcspn(end + 1, "\n"))) < 0)
            return -1;
    if (text_after(text, grants->digest) && !grants->names_other_warden) {
        server->state = SERVER_PROTECTED;
        return 0;
    }
    return server_set_remark(server, SERVER_UNAPPROVED,
                             strdup(grants->names_other_warden ? "names a Warden in another place"
                                    : exists ? "the project has changed its policy or its line"
                                             : "the project chose its grants"));
}

int project_grants_classify(struct server_entry *server)
{
    __attribute__((cleanup(project_review_free))) struct project_review review = {server};
    struct error error;
    if (home_find(&review.home, &error) < 0)
        return -1;
    if (read_policy(&review) == 0 && read_flags(&review) == 0)
        return describe(&review) < 0 ? -1 : compare_with_approval(server);
    const char *problem = report_text(&review.problems);
    return server_set_remark(server, SERVER_SKIPPED, text_slice(problem, strcspn(problem, "\n")));
}

int project_grants_approve(const struct server_entry *server, struct error *error)
{
    const struct project_grants *grants = &server->project_grants;
    cleanup_buffer struct buffer text = {0};
    cleanup_free char *path = approval_path(server);
    cleanup_free char *directory = path ? path_parent(path) : NULL;
    buffer_printf(&text, "%s\n", grants->digest);
    for (const char *const *line = list_strings(&grants->lines); *line; line++)
        buffer_printf(&text, "%s\n", *line);
    if (!directory || text.failed)
        return error_memory(error);
    if (file_make_directories(directory, error) < 0)
        return -1;
    return file_replace(path, text.data, text.length, error);
}
