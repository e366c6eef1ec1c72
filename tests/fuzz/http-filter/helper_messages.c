/*
 * Whatever warden-tls sends, the supervisor takes only network events, and its authority adds just
 * one certificate. The input is also the settings that the helper gets, and a file of certificates.
 */
#include "plugins/http-filter/config/helper_messages.h"

#include "lib/base/text.h"
#include "lib/plugin/grant_command.h"
#include "plugins/http-filter/supervisor/certificate_formats.h"
#include "tests/fuzz/message_input.h"

static void require_equal(const struct buffer *left, const struct buffer *right)
{
    if (left->length != right->length ||
        memcmp(buffer_string(left), buffer_string(right), left->length) != 0)
        abort();
}

static void check_event(struct ipc_message *message)
{
    struct decoded_event decoded;
    const struct warden_event *event = &decoded.event;
    cleanup_buffer struct buffer advice = {0};
    if (event_decode(message, tls_event_schemas, &decoded) < 0 || !tls_event_is_valid(NULL, event))
        return;
    if (!text_equal(event->type, "network") || (event->flags & WARDEN_EVENT_DETAIL))
        abort();
    if (!event->grant_key)
        return;
    grant_suggest_edit(&advice, event->grant_key, event->grant_value);
    if (!text_after(event->grant_key, GRANT_REQUEST_PREFIX) ||
        strpbrk(buffer_string(&advice), "\x1b\r\n"))
        abort();
}

static void check_authority(struct ipc_message *message)
{
    cleanup_buffer struct buffer pem = {0};
    cleanup_buffer struct buffer direct = {0};
    cleanup_buffer struct buffer through_pem = {0};
    struct span der = {0};
    der.start = ipc_get_bytes(message, &der.length);
    if (!ipc_is_complete(message) || der.length == 0)
        return;
    pem_add_certificate(&pem, der);
    jks_add_certificate(&direct, der);
    jks_add_pem(&through_pem, buffer_string(&pem));
    require_equal(&direct, &through_pem);
}

/* A copy has no key in it, and loses no certificate. */
static void check_bundle(const char *text)
{
    cleanup_buffer struct buffer copy = {0};
    cleanup_buffer struct buffer from_text = {0};
    cleanup_buffer struct buffer from_copy = {0};
    pem_copy_certificates(&copy, text);
    if (strstr(buffer_string(&copy), "PRIVATE KEY"))
        abort();
    jks_add_pem(&from_text, text);
    jks_add_pem(&from_copy, buffer_string(&copy));
    require_equal(&from_text, &from_copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct message_input input = {data, size};
    struct filter_config config = {0};
    cleanup_ipc struct ipc_message message = {0};
    cleanup_buffer struct buffer text = {0};
    while (message_input_next(&input, &message)) {
        if (message.type == IPC_EVENT)
            check_event(&message);
        else if (message.type == TLS_AUTHORITY)
            check_authority(&message);
        else if (config_decode(&message, &config) < 0)
            break;
    }
    config_free(&config);
    buffer_add(&text, data, size);
    check_bundle(buffer_string(&text));
    return 0;
}
