/* Variables that name trusted certificates, and are of no use unless those can be read. */
#ifndef ENV_FILTER_CERTIFICATES_H
#define ENV_FILTER_CERTIFICATES_H

#include <stdbool.h>

bool certificates_are_named_by(const char *variable);
/* Only for a bundle or a directory of certificates: a variable must not become a way to grant. */
bool certificates_are_at(const char *variable, const char *path);

#endif
