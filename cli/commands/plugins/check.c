/* `warden plugins check`: runs each conformance check in isolation, and reports what it noted. */
#include "cli/commands/plugins/conformance.h"
#include "cli/commands/plugins/isolate.h"
#include "cli/commands/plugins/plugins.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/os.h"
#include "lib/os/remove_tree.h"

/* From good to bad. */
enum verdict {
    PASSED,
    SKIPPED,
    WARNED,
    FAILED
};

static const struct {
    char note;
    const char *word;
} verdicts[] = {
    [PASSED] = {0, "ok"},
    [SKIPPED] = {NOTE_SKIP, "skip"},
    [WARNED] = {NOTE_WARNING, "warn"},
    [FAILED] = {NOTE_FAILURE, "fail"},
};

struct check_outcome {
    enum verdict verdict;
    struct list messages;
    bool is_incomplete;
};

static char *make_temporary_home(struct error *error)
{
    uint32_t unique = 0;
    cleanup_free char *state = os_state_directory();
    cleanup_free char *path = NULL;
    if (!state || os_random(&unique, sizeof unique) < 0 ||
        !(path = text_format("%s/check-%08x", state, (unsigned)unique))) {
        error_format(error, errno, "cannot make a directory for the checks");
        return NULL;
    }
    return file_make_directories(path, error) < 0 ? NULL : steal(&path);
}

static int add_message(struct check_outcome *outcome, enum verdict verdict, const char *message)
{
    if (verdict > outcome->verdict)
        outcome->verdict = verdict;
    return list_has_text(&outcome->messages, message) ? 0
                                                      : list_add_text(&outcome->messages, message);
}

/* `ending` is NULL if the work seemed to return. */
static int read_notes(const struct buffer *notes, const char *ending, struct check_outcome *outcome)
{
    const char *call = "it";
    outcome->is_incomplete = true;
    for (size_t at = 0; at < notes->length; at += strlen(notes->data + at) + 1) {
        const char *note = notes->data + at;
        if (*note == NOTE_CALL)
            call = note + 1;
        if (*note == NOTE_DONE)
            outcome->is_incomplete = ending != NULL;
        for (enum verdict verdict = SKIPPED; verdict <= FAILED; verdict++)
            if (*note == verdicts[verdict].note && add_message(outcome, verdict, note + 1) < 0)
                return -1;
    }
    if (!outcome->is_incomplete)
        return 0;
    cleanup_free char *message = text_format("%s %s", call, ending ? ending : "ended the process");
    return message ? add_message(outcome, FAILED, message) : -1;
}

static int run_check(const struct plugins_context *context, const struct conformance_check *check,
                     struct plugin_under_test tested, struct check_outcome *outcome,
                     struct error *error)
{
    cleanup_free char *home = make_temporary_home(error);
    if (!home)
        return -1;
    tested.home = home;
    struct conformance_job job = {check, &tested};
    struct isolation isolation = {conformance_run, &job, context->seconds};
    int result = isolate(&isolation, error);
    remove_tree(home);
    if (result >= 0 && read_notes(&isolation.output, result ? error->message : NULL, outcome) < 0)
        result = error_memory(error);
    buffer_free(&isolation.output);
    return result < 0 ? -1 : 0;
}

static void show_outcome(struct plugins_context *context, const struct conformance_check *check,
                         const struct check_outcome *outcome)
{
    struct buffer *out = &context->out;
    const char *word = verdicts[outcome->verdict].word;
    if (context->json)
        buffer_printf(out, "%s{\"name\":\"%s\",\"result\":\"%s\",\"messages\":[",
                      check == conformance_checks ? "" : ",", check->name, word);
    else
        buffer_printf(out, "%-4s  %-9s  %s\n", word, check->name, check->summary);
    for (size_t i = 0; i < outcome->messages.count; i++) {
        buffer_text(out, !context->json ? "        " : i ? "," : "");
        (context->json ? quote_json : quote_terminal)(out, outcome->messages.items[i]);
        buffer_text(out, context->json ? "" : "\n");
    }
    buffer_text(out, context->json ? "]}" : "");
}

static void show_summary(struct plugins_context *context, const char *path, bool failed)
{
    struct buffer *out = &context->out;
    if (context->json) {
        buffer_printf(out, "],\"ok\":%s,\"file\":", failed ? "false" : "true");
        quote_json(out, path);
        buffer_text(out, "}\n");
    } else {
        quote_terminal(out, path);
        buffer_printf(out, " %s the checks for plugin ABI %d.%d\n", failed ? "fails" : "passes",
                      WARDEN_ABI_MAJOR, WARDEN_ABI_MINOR);
    }
}

int plugins_check(struct plugins_context *context, struct plugin_under_test tested,
                  struct error *error)
{
    bool failed = false;
    tested.helper_directory = context->install.helper_directory;
    buffer_text(&context->out, context->json ? "{\"v\":1,\"checks\":[" : "");
    for (const struct conformance_check *check = conformance_checks; check->name; check++) {
        struct check_outcome outcome = {0};
        int result = run_check(context, check, tested, &outcome, error);
        show_outcome(context, check, &outcome);
        list_free(&outcome.messages);
        if (result < 0)
            return -1;
        failed |= outcome.verdict == FAILED;
        if (outcome.is_incomplete || (failed && check == conformance_checks))
            break;
    }
    show_summary(context, tested.path, failed);
    return failed;
}
