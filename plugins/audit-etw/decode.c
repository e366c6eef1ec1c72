#include "plugins/audit-etw/decode.h"

/*
 * The templates of the providers' manifests, as far as the last field that matters. A later version
 * of an event only adds fields, unless it has a row of its own. One letter is one field:
 *
 *   pointers   I request   F file     X outcome   p other
 *   32 bits    P process   Q parent   O options   S status   4 other
 *   others     N name      a IPv4     A IPv6      T port     s a SID   8 64 bits
 */
static const struct layout {
    enum provider provider;
    uint16_t id;
    uint8_t version;
    enum happening happening;
    const char *fields;
} layouts[] = {
    {PROVIDER_FILE, 12, 1, FILE_OPENS, "IF4O44N"},
    {PROVIDER_FILE, 12, 0, FILE_OPENS, "IpFO44N"},
    {PROVIDER_FILE, 16, 1, FILE_WRITES, "8IF"},
    {PROVIDER_FILE, 16, 0, FILE_WRITES, "8IpF"},
    {PROVIDER_FILE, 24, 0, FILE_RESULT, "IXS"},
    {PROVIDER_FILE, 26, 1, FILE_REMOVES, "IFpp44N"},
    {PROVIDER_FILE, 26, 0, FILE_REMOVES, "IpFpp4N"},
    {PROVIDER_FILE, 27, 1, FILE_RENAMES, "IFpp44N"},
    {PROVIDER_FILE, 27, 0, FILE_RENAMES, "IpFpp4N"},
    {PROVIDER_PROCESS, 1, 3, PROCESS_STARTS, "P88Q84444sN"},
    {PROVIDER_PROCESS, 1, 1, PROCESS_STARTS, "P8Q44N"},
    {PROVIDER_PROCESS, 1, 0, PROCESS_STARTS, "P8Q4N"},
    {PROVIDER_PROCESS, 2, 0, PROCESS_STOPS, "P"},
    {PROVIDER_NETWORK, 12, 0, NETWORK_CONNECTS, "P4a4T"},
    {PROVIDER_NETWORK, 28, 0, NETWORK_CONNECTS, "P4A88T"},
    {PROVIDER_NETWORK, 42, 0, NETWORK_SENDS, "P4a4T"},
    {PROVIDER_NETWORK, 58, 0, NETWORK_SENDS, "P4A88T"},
};

/* The size of the field at `at`, which may be more than is left. */
static size_t field_size(char field, const unsigned char *at, size_t left, bool is_32_bit)
{
    if (field == 'N') {
        size_t size = 0;
        while (size + 2 <= left && (at[size] || at[size + 1]))
            size += 2;
        return size + 2;
    }
    if (field == 's')
        return left < 2 ? 2 : 8 + 4 * (size_t)at[1];
    if (strchr("IFXp", field))
        return is_32_bit ? 4 : 8;
    return field == 'A' ? 16 : field == '8' ? 8 : field == 'T' ? 2 : 4;
}

static void store(struct decoded *decoded, char field, const unsigned char *at, size_t size)
{
    static const char letters[] = "IFXPQOS";
    uint64_t *const numbers[] = {&decoded->request, &decoded->file,   &decoded->outcome,
                                 &decoded->process, &decoded->parent, &decoded->options,
                                 &decoded->status};
    const char *letter = strchr(letters, field);
    if (letter) {
        uint64_t value = 0;
        for (size_t i = size; i-- > 0;)
            value = value << 8 | at[i];
        *numbers[letter - letters] = value;
    } else if (field == 'N') {
        decoded->name = at;
        decoded->name_units = size / 2 - 1;
    } else if (field == 'a') {
        decoded->address = address_from_v4(at);
    } else if (field == 'A') {
        memcpy(decoded->address.bytes, at, size);
    } else if (field == 'T') {
        decoded->port = (uint16_t)(at[0] << 8 | at[1]);
    }
}

static const struct layout *find_layout(const struct raw_record *record)
{
    for (const struct layout *row = layouts; row < layouts + COUNT(layouts); row++)
        if (row->provider == record->provider && row->id == record->id &&
            row->version <= record->version)
            return row;
    return NULL;
}

int decode_record(const struct raw_record *record, struct decoded *decoded)
{
    const struct layout *layout = find_layout(record);
    if (!layout)
        return -1;
    *decoded = (struct decoded){.happening = layout->happening, .process = record->process};
    const unsigned char *at = record->data;
    size_t left = record->length;
    for (const char *field = layout->fields; *field; field++) {
        size_t size = field_size(*field, at, left, record->is_32_bit);
        if (size > left)
            return -1;
        store(decoded, *field, at, size);
        at += size;
        left -= size;
    }
    return 0;
}
