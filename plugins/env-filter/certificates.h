/* Variables that name trusted certificates, and are of no use unless those can be read. */
#ifndef ENV_FILTER_CERTIFICATES_H
#define ENV_FILTER_CERTIFICATES_H

#include "lib/plugin/plugin_support.h"

/*
 * Adds the clean path of each certificate file that the variable names, itself or as a directory.
 * No other file is added: a variable must not become a way to grant. Fails when memory runs out.
 */
int certificates_find(const struct warden_host *host, const char *variable, const char *value,
                      struct list *paths) MUST_CHECK;

#endif
