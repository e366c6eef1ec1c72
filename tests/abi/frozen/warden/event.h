/* Audit events as plugins report them, and audit records as sinks receive them. */
#ifndef WARDEN_EVENT_H
#define WARDEN_EVENT_H

#include <stddef.h>
#include <stdint.h>

/* Values of warden_field.type. */
#define WARDEN_FIELD_TEXT 0u    /* `text`; the field is left out when that is NULL */
#define WARDEN_FIELD_NUMBER 1u  /* `number` */
#define WARDEN_FIELD_BOOLEAN 2u /* `number`, zero for false */
#define WARDEN_FIELD_LIST 3u    /* `list`, which ends with NULL */

/*
 * An extra member of the record's JSON object. Fields travel in arrays, so this never grows.
 * Besides the members of every record, these names are reserved: count, secret, grant_key,
 * grant_value, prev, hash, torn, rotated.
 */
struct warden_field {
    const char *name;
    const char *text;
    const char *const *list;
    int64_t number;
    uint32_t type;
    uint32_t reserved; /* zero */
};

/* The access took place. Without this flag the event is a denial. */
#define WARDEN_EVENT_ALLOWED 0x1u
/* Repeats with the same type, action, resource, verdict and reason may be folded into a count. */
#define WARDEN_EVENT_FOLD 0x2u
/* Routine use that matters to a trace alone. It stays out of the audit log. */
#define WARDEN_EVENT_DETAIL 0x4u
/* The resource is, or holds, a credential. Recorded as "secret": true. */
#define WARDEN_EVENT_SECRET 0x8u

/*
 * Something that happened. Strings may hold any bytes: the host makes valid JSON of them. Keep
 * secrets out: no variable's value, no URL query, no header.
 */
struct warden_event {
    uint32_t size;        /* sizeof(struct warden_event) */
    uint32_t flags;       /* WARDEN_EVENT_* */
    const char *type;     /* "file", "network", "env", "process", "limit" or "plugin" */
    const char *action;   /* "read", "write", "exec", "resolve", "connect", ... */
    const char *resource; /* an absolute path, "host", "host:port" or a variable's name */
    const char *reason;   /* the rule behind the verdict, for people */
    /* For a denial that a grant would lift: the policy key and the value to add. Else NULL. */
    const char *grant_key;
    const char *grant_value;
    const struct warden_field *fields;
    size_t field_count;
};

/* One entry of the audit trail. Every string is valid UTF-8 and lives until the sink returns. */
struct warden_record {
    uint32_t size;    /* how much of this struct the host filled in */
    uint32_t allowed; /* 1 or 0 */
    uint64_t seq;     /* counts from 1 within the run, without gaps */
    const char *json; /* the whole record: one JSON object on one line, with no line end */
    size_t json_length;
    /* The members that every record has. `resource` and `reason` may hold control characters. */
    const char *timestamp; /* UTC, RFC 3339 */
    const char *server;
    const char *run;
    const char *type;
    const char *action;
    const char *resource;
    const char *reason;
};

#endif
