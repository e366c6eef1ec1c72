/* Which of the caller's variables a piece of code earns. */
#include "cli/trace/variables.h"

#include "tests/unit/unit.h"

static const struct {
    enum code_kind kind;
    const char *path;
    const char *code;
    const char *name;
    bool earned;
} cases[] = {
    {CODE_OWN, "a.js", "process.env.APP_MODE", "APP_MODE", true},
    {CODE_OWN, "a.js", "setting('APP_MODE')", "APP_MODE", true},
    {CODE_OWN, "a.js", "process.env.APP_MODE_2", "APP_MODE", false},
    {CODE_OWN, "a.js", "const { PORT } = process.env", "PORT", true},
    {CODE_OWN, "a.js", "listen(`${PORT}`)", "PORT", false},
    {CODE_OWN, "a.sh", "echo ${PORT}", "PORT", true},
    {CODE_OWN, "a.py", "level = logging.DEBUG", "DEBUG", false},
    {CODE_OWN, "a.py", "ENV = 1", "ENV", false},
    {CODE_OWN, "a.py", "class Settings(BaseSettings):\n  api_url: str", "API_URL", true},
    {CODE_OWN, "a.py", "env_prefix='APP_'", "APP_MODE", true},
    {CODE_OWN, "a.js", "process.env[`APP_${key}`]", "APP_MODE", true},
    {CODE_OWN, "a.js", "for (const name in process.env) show(name)", "APP_MODE", false},
    {CODE_OWN, "a.js", "process.env.LANG", "LANG", true},
    {CODE_OWN, "a.js", "process.env.PATH", "PATH", false},
    {CODE_OWN, "a.js", "process.env.SSH_AUTH_SOCK", "SSH_AUTH_SOCK", false},
    {CODE_LIBRARY, "a.js", "process.env.LANG", "LANG", false},
    {CODE_LIBRARY, "a.js", "process.env['PG' + key.toUpperCase()]", "PGHOST", true},
    {CODE_LIBRARY, "a.js", "label = 'PG' + rating", "PGHOST", false},
    {CODE_BINARY, "a", "no hostGETAPP_MODEUTF8", "APP_MODE", true},
    {CODE_BINARY, "a", "no hostPORT", "PORT", false},
};

static void test_code_earns_what_it_names(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        cleanup_trace struct trace trace = {0};
        struct variable_use *variable =
            table_add(&trace.variables, cases[i].name, sizeof *variable);
        variables_search(&trace, cases[i].path, cases[i].kind, cases[i].code,
                         strlen(cases[i].code));
        if (!variable || (variable->named_in != NULL) != cases[i].earned)
            fail_msg("wrong answer for %s in: %s", cases[i].name, cases[i].code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_code_earns_what_it_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
