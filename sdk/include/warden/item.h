/*
 * The launch plan: typed data through which plugins meet.
 *
 * One plugin adds an item and another takes it. An item that no required plugin takes refuses the
 * launch, unless it is an offer. Anyone may define a type: name it "vendor.thing", and start its
 * struct with a warden_item. A new meaning that the taker must not overlook needs a new type.
 */
#ifndef WARDEN_ITEM_H
#define WARDEN_ITEM_H

#include <stddef.h>
#include <stdint.h>

/* A file descriptor, or a Windows HANDLE. */
typedef intptr_t warden_handle;

/* The launch may go on if nobody takes the item. */
#define WARDEN_ITEM_OFFER 0x1u

/* The head of every item. It is embedded, so it never grows. */
struct warden_item {
    uint32_t size;  /* of the whole item, this head included */
    uint32_t flags; /* WARDEN_ITEM_* */
    const char *type;
};

/* Where several items name one variable, the highest rank wins. */
#define WARDEN_RANK_DEFAULT 100u   /* a fallback, such as HOME */
#define WARDEN_RANK_INHERITED 200u /* the caller's value, passed on by env.allow */
#define WARDEN_RANK_SANDBOX 300u   /* a value that the sandbox depends on, such as http_proxy */
#define WARDEN_RANK_POLICY 400u    /* env.set */

/* A variable in the command's environment. Added by the end of `attach`; the spawner takes it. */
#define WARDEN_ITEM_VARIABLE "warden.variable"
struct warden_variable {
    struct warden_item item;
    const char *name;
    const char *value; /* NULL: the variable must be absent */
    uint32_t rank;
    uint32_t reserved; /* zero */
};

/* Values of warden_path.access. A taker refuses one that it does not know. */
#define WARDEN_PATH_READ 1u    /* readable if it exists; never reveals what is hidden */
#define WARDEN_PATH_PROTECT 2u /* never writable, whatever is granted */
#define WARDEN_PATH_HIDE 3u    /* never readable, whatever is granted */

/* A rule for a path of the host. Added in `open` or `plan`; the filesystem plugin takes it. */
#define WARDEN_ITEM_PATH "warden.path"
struct warden_path {
    struct warden_item item;
    const char *path; /* absolute; need not exist */
    const char *reason;
    uint32_t access;
    uint32_t reserved; /* zero */
};

/* A read-only file that exists only in the sandbox. Added in `plan`. Linux. */
#define WARDEN_ITEM_FILE "warden.file"
struct warden_file {
    struct warden_item item;
    const char *path;
    const char *contents;
    size_t length;
};

/*
 * 1.1: a warden_file whose `contents` and `length` the adder sets later, by the end of its
 * `attach`. The item is still added in `plan`.
 */
#define WARDEN_ITEM_LATE_FILE "warden.late-file"

/*
 * 1.1: a text that must not reach the sandbox. The spawner puts `placeholder` wherever it occurs in
 * the command's arguments and variables, and the host masks it in its records of the command. Added
 * in `plan` or `prepare`; the spawner takes it in both `plan` and `attach`.
 */
#define WARDEN_ITEM_SUBSTITUTION "warden.substitution"
struct warden_substitution {
    struct warden_item item;
    const char *secret;
    const char *placeholder;
};

/*
 * 1.1: the command's stdin and stdout, in place of Warden's own. The host adds it when a plugin
 * calls filter_stdio(), and the spawner takes it in `plan`. The handles stay the host's, which
 * closes them after `release`; the spawner keeps no copy. In a dry run they are -1.
 */
#define WARDEN_ITEM_STDIO "warden.stdio"
struct warden_stdio {
    struct warden_item item;
    warden_handle input;
    warden_handle output;
};

/*
 * "Close every route; I will open listeners in the sandbox's network myself." A bare warden_item,
 * added in `plan`. The spawner that takes it answers with WARDEN_ITEM_NAMESPACES. Linux.
 */
#define WARDEN_ITEM_PRIVATE_NETWORK "warden.private-network"

/*
 * Offered by the spawner in `spawn`, for use in `attach`. The descriptors stay the spawner's.
 * Whoever joins `user` has every capability over `network`; the command has none. The loopback
 * interface is up, and has no address but its usual ones.
 */
#define WARDEN_ITEM_NAMESPACES "warden.namespaces"
struct warden_namespaces {
    struct warden_item item;
    warden_handle user;
    warden_handle network;
};

/*
 * "Close every route but one: relay a loopback port of the sandbox to this named pipe." Added in
 * `plan`. The adder serves the pipe from `attach` on, to the container's SID alone. The spawner
 * picks the port, and sets each of `variables` to "http://127.0.0.1:PORT". Windows.
 */
#define WARDEN_ITEM_BRIDGE "warden.bridge"
struct warden_bridge {
    struct warden_item item;
    const char *pipe;
    const char *const *variables; /* ends with NULL */
};

/* Offered by the spawner in `spawn`, for use in `attach`. It stays the spawner's. Windows. */
#define WARDEN_ITEM_CONTAINER "warden.container"
struct warden_container {
    struct warden_item item;
    const char *sid; /* the package SID, as "S-1-15-2-..." */
    warden_handle job;
    uint32_t process_id;  /* of the suspended command */
    uint32_t bridge_port; /* 0 without a bridge */
};

#endif
