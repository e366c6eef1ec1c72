/* The records are the manifests' templates, written out as packed structs. */
#include "tests/unit/unit.h"

#include "plugins/audit-etw/decode.h"

#pragma pack(push, 1)
static const struct {
    uint64_t irp, file_object;
    uint32_t thread, options, attributes, share;
    uint16_t name[3];
} create_v1 = {11, 22, 1, 0x01000040, 2, 3, {'\\', 'a'}};

static const struct {
    uint32_t irp, thread, file_object;
    uint32_t options, attributes, share;
    uint16_t name[3];
} create_v0_32 = {11, 1, 22, 0x01000040, 2, 3, {'\\', 'a'}};

static const struct {
    uint64_t irp, file_object, file_key, extra;
    uint32_t thread, info_class;
    uint16_t name[3];
} path_v1 = {11, 22, 1, 2, 3, 4, {'\\', 'a'}};

static const struct {
    uint64_t irp, thread, file_object, file_key, extra;
    uint32_t info_class;
    uint16_t name[3];
} path_v0 = {11, 1, 22, 2, 3, 4, {'\\', 'a'}};

static const struct {
    uint64_t offset, irp, file_object;
} write_v1 = {1, 11, 22};

static const struct {
    uint64_t irp, extra;
    uint32_t status;
} operation_end = {11, 2, 0xC0000022};

static const struct {
    uint32_t process;
    uint64_t sequence, created;
    uint32_t parent;
    uint64_t parent_sequence;
    uint32_t session, flags, elevation, is_elevated;
    uint8_t label[12];
    uint16_t name[3];
} start_v3 = {44, 1, 2, 33, 3, 4, 5, 6, 7, {1, 1, 0, 0, 0, 0, 0, 16, 0, 16}, {'\\', 'a'}};

static const struct {
    uint32_t process;
    uint64_t created;
    uint32_t parent, session, flags;
    uint16_t name[3];
} start_v2 = {44, 1, 33, 2, 3, {'\\', 'a'}};

static const struct {
    uint32_t process, size;
    uint8_t remote[4], local[4], remote_port[2];
} tcp_v4 = {44, 1, {192, 0, 2, 1}, {10, 0, 0, 1}, {1, 187}};

static const struct {
    uint32_t process, size;
    uint8_t remote[16], local[16], remote_port[2];
} udp_v6 = {44, 1, {0x20, 1, 0xd, 0xb8, [15] = 1}, {[15] = 1}, {0, 53}};
#pragma pack(pop)

#define BYTES(sample) .data = &(sample), .length = sizeof(sample)

static const struct sample {
    struct raw_record record;
    struct decoded expected;
    const char *address;
} samples[] = {
    {{PROVIDER_FILE, 12, 1, .process = 44, BYTES(create_v1)},
     {FILE_OPENS, 44, .request = 11, .file = 22, .options = 0x01000040, .name_units = 2}},
    {{PROVIDER_FILE, 12, 0, true, 44, BYTES(create_v0_32)},
     {FILE_OPENS, 44, .request = 11, .file = 22, .options = 0x01000040, .name_units = 2}},
    {{PROVIDER_FILE, 26, 1, BYTES(path_v1)}, {FILE_REMOVES, .request = 11, 22, .name_units = 2}},
    {{PROVIDER_FILE, 27, 0, BYTES(path_v0)}, {FILE_RENAMES, .request = 11, 22, .name_units = 2}},
    {{PROVIDER_FILE, 16, 1, BYTES(write_v1)}, {FILE_WRITES, .request = 11, 22}},
    {{PROVIDER_FILE, 24, 0, BYTES(operation_end)},
     {FILE_RESULT, .request = 11, .status = 0xC0000022, .outcome = 2}},
    {{PROVIDER_PROCESS, 1, 2, BYTES(start_v2)}, {PROCESS_STARTS, 44, 33, .name_units = 2}},
    {{PROVIDER_PROCESS, 1, 3, BYTES(start_v3)}, {PROCESS_STARTS, 44, 33, .name_units = 2}},
    {{PROVIDER_PROCESS, 1, 4, BYTES(start_v3)}, {PROCESS_STARTS, 44, 33, .name_units = 2}},
    {{PROVIDER_NETWORK, 12, 0, BYTES(tcp_v4)}, {NETWORK_CONNECTS, 44, .port = 443}, "192.0.2.1"},
    {{PROVIDER_NETWORK, 58, 0, BYTES(udp_v6)}, {NETWORK_SENDS, 44, .port = 53}, "2001:db8::1"},
};

static void fields_are_found(void **state)
{
    (void)state;
    for (const struct sample *sample = samples; sample < samples + COUNT(samples); sample++) {
        const struct decoded *expected = &sample->expected;
        struct decoded found;
        char address[ADDRESS_TEXT_SIZE];
        assert_int_equal(decode_record(&sample->record, &found), 0);
        assert_int_equal(found.happening, expected->happening);
        assert_int_equal(found.process, expected->process);
        assert_int_equal(found.parent, expected->parent);
        assert_int_equal(found.request, expected->request);
        assert_int_equal(found.file, expected->file);
        assert_int_equal(found.options, expected->options);
        assert_int_equal(found.status, expected->status);
        assert_int_equal(found.outcome, expected->outcome);
        assert_int_equal(found.port, expected->port);
        assert_int_equal(found.name_units, expected->name_units);
        assert_true(!found.name_units || memcmp(found.name, "\\\0a", 4) == 0);
        address_format(&found.address, address);
        assert_string_equal(address, sample->address ? sample->address : "::");
    }
}

static void short_and_unknown_records_are_refused(void **state)
{
    (void)state;
    struct decoded found;
    for (const struct sample *sample = samples; sample < samples + COUNT(samples); sample++) {
        struct raw_record record = sample->record;
        while (record.length-- > 0)
            assert_int_equal(decode_record(&record, &found), -1);
        record = sample->record;
        record.id = 99;
        assert_int_equal(decode_record(&record, &found), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found),
        cmocka_unit_test(short_and_unknown_records_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
