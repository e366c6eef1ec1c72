#include "plugins/mcp-filter/supervisor/pin_updates.h"

#include "lib/base/text.h"
#include "lib/mcp/pin_store.h"
#include "lib/os/path.h"
#include "lib/plugin/plugin_support.h"
#include "lib/plugin/server_name.h"
#include "lib/plugin/server_state.h"
#include "plugins/mcp-filter/supervisor/explanation.h"

struct pin_change {
    struct pin_updates *updates;
    const struct pins *seen;
    size_t count;
};

/* Whether the user should hear of this pin, and has not in the way that `mark` stands for. */
static bool is_news(const struct pin_updates *updates, enum pin_kind kind, const struct pin *pin,
                    enum pin_field mark)
{
    return updates->settings->pin && pin->fields[PIN_PENDING] && !pin->fields[PIN_EXTENDS] &&
           (pin->fields[PIN_APPROVED] || !updates->is_first_run[kind]) &&
           !(kind == PIN_TOOL &&
             tool_rules_check(&updates->settings->tools, pin->fields[PIN_NAME])) &&
           !pin_is_marked(pin, mark);
}

static int read_pins(struct pin_updates *updates, struct pins *pins, struct error *error)
{
    if (updates->path && pin_store_read(updates->path, pins, error) < 0) {
        pins_free(pins);
        return updates->settings->pin ? -1 : 0;
    }
    return 0;
}

int pin_updates_open(struct pin_updates *updates, struct error *error)
{
    const struct warden_run *run = updates->host->run;
    cleanup_pins struct pins pins = {0};
    if (!run->policy_path)
        return 0;
    /* The name leaves out versions and arguments, so neither starts the first run again. */
    cleanup_free char *program = server_name_of_command(run->command);
    cleanup_free char *directory = pin_store_directory(run->state_directory, run->policy_path);
    if (!program || !directory ||
        !(updates->path = text_format("%s/%s" PIN_FILE_SUFFIX, directory, program)))
        return error_memory(error);
    if (read_pins(updates, &pins, error) < 0)
        return -1;
    for (size_t kind = 0; kind < PIN_KINDS; kind++)
        updates->is_first_run[kind] = updates->settings->pin && !pins.is_complete[kind];
    return 0;
}

int pin_updates_read(struct pin_updates *updates, struct buffer *text, struct error *error)
{
    cleanup_pins struct pins pins = {0};
    if (read_pins(updates, &pins, error) < 0)
        return -1;
    for (size_t kind = 0; kind < PIN_KINDS; kind++)
        for (size_t i = 0; i < hashmap_count(&pins.by_name[kind]); i++)
            updates->has_untold |=
                is_news(updates, kind, hashmap_value(&pins.by_name[kind], i), PIN_TOLD);
    pins_format(&pins, text);
    return 0;
}

static void merge_pin(struct pins *pins, struct pin *pin, const struct pin *seen, bool may_approve)
{
    static const enum pin_field pending_fields[] = {PIN_PENDING, PIN_PENDING_REVISION, PIN_EXTENDS};
    if (may_approve && !pin->fields[PIN_APPROVED]) {
        pins_set(pins, pin, PIN_APPROVED, seen->fields[PIN_APPROVED]);
        pins_set(pins, pin, PIN_APPROVED_REVISION, seen->fields[PIN_APPROVED_REVISION]);
    }
    /* The user may have approved it since the helper read the pins. */
    bool is_approved = pin->fields[PIN_APPROVED] && seen->fields[PIN_PENDING] &&
                       text_equal(pin->fields[PIN_APPROVED], seen->fields[PIN_PENDING]);
    for (size_t i = 0; i < COUNT(pending_fields); i++)
        pins_set(pins, pin, pending_fields[i],
                 is_approved ? NULL : seen->fields[pending_fields[i]]);
}

static void record_change(const struct warden_host *host, enum pin_kind kind, const struct pin *pin)
{
    const struct warden_field field = {.name = "kind", .text = pin_kind_names[kind]};
    const char *reason = pin->fields[PIN_APPROVED] ? "changed; the client gets the approved text"
                                                   : "new; withheld until it is approved";
    plugin_emit(host, (struct warden_event){.type = "tool",
                                            .action = "change",
                                            .resource = pin->fields[PIN_NAME],
                                            .reason = reason,
                                            .fields = &field,
                                            .field_count = 1});
}

static void merge(void *context, struct pins *pins)
{
    struct pin_change *change = context;
    struct pin_updates *updates = change->updates;
    for (size_t kind = 0; kind < PIN_KINDS; kind++) {
        pins->is_complete[kind] |= updates->is_first_run[kind] && change->seen->is_complete[kind];
        for (size_t i = 0; i < hashmap_count(&change->seen->by_name[kind]); i++) {
            const struct pin *seen = hashmap_value(&change->seen->by_name[kind], i);
            struct pin *pin = pins_get(pins, kind, seen->fields[PIN_NAME]);
            if (!pin)
                return;
            merge_pin(pins, pin, seen, updates->is_first_run[kind]);
            updates->has_untold |= is_news(updates, kind, pin, PIN_TOLD);
            if (!is_news(updates, kind, pin, PIN_LOGGED))
                continue;
            pins_mark(pins, pin, PIN_LOGGED);
            record_change(updates->host, kind, pin);
            change->count++;
        }
    }
}

/* `warden prune` cannot tell the policy from the hash in the directory's name. */
static int store_with_origin(struct pin_change *change, struct error *error)
{
    const struct pin_updates *updates = change->updates;
    cleanup_free char *directory = path_parent(updates->path);
    if (!directory)
        return error_memory(error);
    if (pin_store_update(updates->path, merge, change, error) < 0)
        return -1;
    return server_origin_record(updates->host->run, directory, error);
}

int pin_updates_store(struct pin_updates *updates, const struct pins *seen, struct error *error)
{
    struct pin_change change = {updates, seen};
    cleanup_buffer struct buffer notice = {0};
    if (updates->path && store_with_origin(&change, error) < 0)
        return updates->settings->pin ? -1 : 0;
    if (change.count > 0) {
        explanation_of_changes(&notice, updates->host->run, change.count);
        updates->host->notice(updates->host, NULL, buffer_string(&notice));
    }
    return 0;
}

static void mark_told(void *context, struct pins *pins)
{
    struct pin_change *change = context;
    for (size_t kind = 0; kind < PIN_KINDS; kind++)
        for (size_t i = 0; i < hashmap_count(&pins->by_name[kind]); i++) {
            struct pin *pin = hashmap_value(&pins->by_name[kind], i);
            if (!is_news(change->updates, kind, pin, PIN_TOLD))
                continue;
            pins_mark(pins, pin, PIN_TOLD);
            change->count++;
        }
}

int pin_updates_take_untold(struct pin_updates *updates, size_t *count, struct error *error)
{
    struct pin_change change = {updates};
    if (updates->has_untold && pin_store_update(updates->path, mark_told, &change, error) < 0)
        return -1;
    updates->has_untold = false;
    *count = change.count;
    return 0;
}

void pin_updates_free(struct pin_updates *updates)
{
    free_pointer(&updates->path);
}
