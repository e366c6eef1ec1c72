/* `warden prove`: tests the boundary on this machine, through the real `warden run`. */
#include "cli/commands/prove/evidence.h"
#include "cli/common/arguments.h"
#include "cli/common/output.h"
#include "core/policy/installation.h"
#include "lib/base/quote.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

/* The runs start in the decoy project, so a relative directory would mean another one there. */
static int build_run_command(struct list *line, const struct arguments *arguments,
                             const char *executable, const char *here)
{
    const char *const start[] = {executable, "run"};
    for (size_t i = 0; i < COUNT(start); i++)
        if (list_add_text(line, start[i]) < 0)
            return -1;
    for (const char *const *extra = argument_list(arguments, "plugin-dir"); *extra; extra++)
        if (list_add_text(line, "--plugin-dir") < 0 ||
            list_give(line, path_clean(here, *extra)) < 0)
            return -1;
    return 0;
}

static int run_test_cases(struct proof *proof, const struct fixture *fixture,
                          const char *const *warden, const struct installation *install,
                          struct error *error)
{
    cleanup_free char *probe = path_join(install->helper_directory, probe_file_name);
    cleanup_free char *tls_helper = path_join(install->helper_directory, tls_helper_file_name);
    if (!probe || !tls_helper)
        return error_memory(error);
    /* A distribution may leave http-filter out. */
    proof->has_credential = !file_is_missing(tls_helper);
    const struct scenario *more = NULL;
    size_t common = SCENARIO_COUNT - !proof->has_credential;
    proof->scenario_count = common + prove_platform_scenarios(&more);
    if (test_case_run(&proof->steps, &basic_steps, fixture, warden, probe, error) < 0)
        return -1;
    for (size_t i = 0; i < proof->scenario_count; i++)
        if (test_case_run(&proof->scenarios[i],
                          i < common ? &attack_scenarios[i] : &more[i - common], fixture, warden,
                          probe, error) < 0)
            return -1;
    return 0;
}

/* Returns the exit status, or -1. */
static int prove(const struct arguments *arguments, const struct installation *install,
                 struct error *error)
{
    const char *output = argument(arguments, "output");
    cleanup_fixture struct fixture fixture = {0};
    cleanup_list struct list line = {0};
    cleanup_buffer struct buffer out = {0};
    cleanup_free char *here = os_current_directory();
    if (!here)
        return error_errno(error, "cannot find the current directory");
    cleanup_free char *evidence = path_clean(here, output ? output : "evidence");
    cleanup_free char *parent = evidence ? path_join(evidence, os_name) : NULL;
    cleanup_free struct proof *proof = malloc(sizeof *proof);
    if (fixture_build(&fixture, error) < 0)
        return -1;
    if (!parent || !proof || build_run_command(&line, arguments, install->executable, here) < 0)
        return error_memory(error);
    if (run_test_cases(proof, &fixture, list_strings(&line), install, error) < 0)
        return -1;
    proof_describe(proof, &out);
    cleanup_free char *summary = proof_write(proof, &fixture, parent, error);
    if (summary) {
        buffer_text(&out, "Evidence: ");
        quote_terminal(&out, summary);
        buffer_char(&out, '\n');
    }
    int status = print_buffer(&out);
    return summary ? status || !proof_holds(proof) : -1;
}

static int run_prove(const struct arguments *arguments)
{
    cleanup_report struct report report = {0};
    cleanup_installation struct installation install = {0};
    struct error error;
    if (installation_find(&install, NULL, &report) < 0) {
        report_print(&report);
        return EXIT_FAILURE;
    }
    int status = prove(arguments, &install, &error);
    if (status < 0)
        print_stderr("%s", error.message);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct flag flags[] = {
    {"output", "DIR", "write the evidence here (default: ./evidence)", false},
    FLAG_PLUGIN_DIR,
    {0},
};

const struct command prove_command = {
    .name = "prove",
    .summary = "test the boundary on this machine, and write evidence",
    .usage = "[--output DIR]",
    .description = "Runs a probe under `warden run` against decoy files, variables and loopback\n"
                   "servers, and again unconfined, where all that was blocked must succeed.\n"
                   "Your own files and audit log are not touched. Exits 0 only if all eight steps\n"
                   "pass and all scenarios are blocked.",
    .examples = "warden prove\nwarden prove --output reports",
    .flags = flags,
    .run = run_prove,
};
