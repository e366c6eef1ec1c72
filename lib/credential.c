#include "lib/credential.h"

#include "lib/text.h"

#define WORD "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

static const char *const name_patterns[] = {
    "*token",
    "*token_*",
    "*token-*",
    "*secret*",
    "*passw*",
    "*passphrase*",
    "*credential*",
    "*apikey*",
    "*_key",
    "*-key",
    "*_key_*",
    "*_keys",
    "key",
    "*accesskey*",
    "*accountkey*",
    "*privatekey*",
    "*_pass",
    "*-pass",
    "pass",
    "*_pwd",
    "*_pat",
    "*-pat",
    "auth",
    "*_auth",
    "*-auth",
    "*_auth_*",
    "*authorization*",
    "*bearer*",
    "*cookie*",
    "*_dsn",
    "*-dsn",
    "*webhook*",
    "*connection_string*",
    "*connection-string*",
    "sig",
    "*signature",
    "*_session",
    "*_jwt",
    "*_creds",
    "sshpass",
    "pgpass",
    "*dbpass",
    "*dbpwd",
    "*api?tokens",
    "*access?tokens",
    "*auth?tokens",
    "*licen?ekey",
    "*signingkey",
    "*mnemonic*",
    "*seed?phrase*",
    "*_salt",
    "*_pin",
    NULL,
};

/* How the tokens of well-known services start. */
static const char *const token_prefixes[] = {
    "ghp_",     "gho_",     "ghu_",  "ghs_",  "ghr_",  "github_pat_", "glpat-", "sk-",  "sk_live_",
    "sk_test_", "rk_live_", "xoxb-", "xoxp-", "xoxa-", "xapp-",       "AKIA",   "ASIA", "AIza",
    "npm_",     "pypi-",    "hf_",   "ntn_",  "sbp_",  "lin_api_",    "eyJ",    NULL,
};

enum {
    SHORTEST_TOKEN = 20,
    LONGEST_NAME = 128
};

/* The text being copied, and what was found in it. */
struct scan {
    struct buffer out;
    bool found;
};

static bool is_secret_name(const char *name, size_t length)
{
    char copy[LONGEST_NAME + 1] = {0};
    for (; length > 0 && *name == '-'; length--)
        name++;
    memcpy(copy, name, length < LONGEST_NAME ? length : LONGEST_NAME);
    for (const char *const *pattern = name_patterns; *pattern; pattern++)
        if (text_match(*pattern, copy, true))
            return true;
    return false;
}

bool credential_in_name(const char *name)
{
    return is_secret_name(name, strlen(name));
}

/* Names such as npm_config_registry start like a token, but have no digit and no capital. */
static bool is_token(const char *word, size_t length)
{
    for (const char *const *prefix = token_prefixes; length >= SHORTEST_TOKEN && *prefix; prefix++)
        if (text_after(word, *prefix))
            return strspn(word, "abcdefghijklmnopqrstuvwxyz_-") < length;
    return false;
}

static const char *hide(struct scan *scan, const char *text, size_t length)
{
    buffer_text(&scan->out, "***");
    scan->found = true;
    return text + length;
}

static const char *keep(struct scan *scan, const char *text, size_t length)
{
    buffer_add(&scan->out, text, length);
    return text + length;
}

/* People paste passwords into URLs unescaped, so the user's part ends at the last '@'. */
static const char *scan_authority(struct scan *scan, const char *text)
{
    size_t user = strcspn(text, ":/@?# ");
    size_t end = strcspn(text, " \"'");
    while (end > 0 && text[end - 1] != '@')
        end--;
    /* An '@' that follows a slash starts a package's scope, as in host:4873/@scope. */
    if (end <= user + 1 || text[user] != ':' || text[0] == '[' || text[end - 2] == '/')
        return text[user] == '@' && user >= SHORTEST_TOKEN ? hide(scan, text, user) : text;
    return hide(scan, keep(scan, text, user + 1), end - user - 2);
}

static bool is_value_flag(const char *word)
{
    return word[0] == '-' && !text_after(word, "--no-");
}

/* After a name: the value of `name=value`, `name: value`, `"name": "value"` or `--name value`. */
static const char *scan_value(struct scan *scan, const char *text, bool needs_no_sign)
{
    size_t gap = strspn(text, "\"'=: ");
    bool assigns = memchr(text, '=', gap) || (memchr(text, ':', gap) && text[gap] != '/');
    if (gap == 0 || !text[gap] || !(assigns || (needs_no_sign && !text_after(text + gap, "--"))))
        return text;
    text = keep(scan, text, gap);
    return hide(scan, text, strchr("\"'", text[-1]) ? strcspn(text, "\"'") : strlen(text));
}

static const char *scan_word(struct scan *scan, const char *text)
{
    size_t length = strspn(text, WORD);
    if (length == 0)
        return keep(scan, text, 1);
    if (is_token(text, length))
        return hide(scan, text, strspn(text, WORD "."));
    const char *rest = keep(scan, text, length);
    if (text_after(rest, "://"))
        return scan_authority(scan, keep(scan, rest, 3));
    if (is_secret_name(text, length))
        return scan_value(scan, rest,
                          is_value_flag(text) || text_match_until("bearer", text, ' ', true));
    return rest;
}

static void scan_text(struct scan *scan, const char *text)
{
    while (*text)
        text = scan_word(scan, text);
}

bool credential_in_text(const char *text)
{
    struct scan scan = {.out.failed = true};
    scan_text(&scan, text);
    return scan.found || strstr(text, "PRIVATE KEY-----");
}

/* Whether the argument after this one is a credential, as after --token. */
static bool announces_secret(const char *argument)
{
    return is_value_flag(argument) && argument[strspn(argument, WORD)] == '\0' &&
           credential_in_name(argument);
}

static bool is_whole_secret(const char *const *command, size_t index)
{
    return (index > 0 && announces_secret(command[index - 1]) &&
            !text_after(command[index], "--")) ||
           strstr(command[index], "PRIVATE KEY-----");
}

bool credential_in_command(const char *const *command)
{
    for (size_t i = 0; command[i]; i++)
        if (is_whole_secret(command, i) || credential_in_text(command[i]))
            return true;
    return false;
}

static char *mask_queries(const char *text)
{
    struct scan scan = {0};
    for (const char *url = strstr(text, "://"); url; url = strstr(text, "://")) {
        text = keep(&scan, text, (size_t)(url - text) + strcspn(url, "? \"'"));
        if (*text == '?')
            text = hide(&scan, keep(&scan, text, 1), strcspn(text + 1, " \"'"));
    }
    buffer_text(&scan.out, text);
    return buffer_finish(&scan.out);
}

int credential_mask_command(const char *const *command, struct list *masked)
{
    for (size_t i = 0; command[i]; i++) {
        struct scan scan = {0};
        scan_text(&scan, is_whole_secret(command, i) ? "***" : command[i]);
        cleanup_free char *text = buffer_finish(&scan.out);
        if (!text || list_give(masked, mask_queries(text)) < 0)
            return -1;
    }
    return 0;
}
