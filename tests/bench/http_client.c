/*
 * Fetches http://HOST/PATH, COUNT times in turn and each time on a new connection, with as little
 * work of its own as it can. It looks the name up once. With --proxy it goes through http_proxy.
 * Usage: http_client HOST PATH BODY-SIZE COUNT [--proxy]
 */
#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct addrinfo *look_up(const char *host, const char *port)
{
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host, port, &hints, &found);
    if (status != 0)
        errx(1, "cannot resolve %s: %s", host, gai_strerror(status));
    return found;
}

static void write_base64(FILE *out, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strlen(text);
    for (size_t at = 0; at < length; at += 3) {
        unsigned group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < length ? (unsigned char)text[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            fputc(at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

/* http_proxy is http://[USER:PASSWORD@]HOST:PORT. A login becomes a header of the request. */
static struct addrinfo *use_proxy(FILE *request)
{
    const char *url = getenv("http_proxy");
    char login[256], host[256], port[6];
    if (url && sscanf(url, "http://%255[^@]@%255[^:]:%5[0-9]", login, host, port) == 3) {
        fputs("Proxy-Authorization: Basic ", request);
        write_base64(request, login);
        fputs("\r\n", request);
    } else if (!url || sscanf(url, "http://%255[^:]:%5[0-9]", host, port) != 2) {
        errx(1, "http_proxy names no proxy");
    }
    return look_up(host, port);
}

static void read_response(int fd, size_t body_size)
{
    static char buffer[256 * 1024];
    size_t total = 0;
    ssize_t got;
    while ((got = read(fd, buffer, sizeof buffer)) > 0) {
        if (total == 0 && (got < 12 || memcmp(buffer, "HTTP/1.1 200", 12) != 0))
            errx(1, "the answer is %.*s", got < 200 ? (int)got : 200, buffer);
        total += (size_t)got;
    }
    if (got < 0)
        err(1, "cannot read");
    if (total <= body_size)
        errx(1, "the answer has only %zu bytes", total);
}

/* sandbox-runtime starts its command before its proxy listens. */
static int connect_to(const struct addrinfo *address)
{
    for (int tries = 1;; tries++) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) == 0)
            return fd;
        if (errno != ECONNREFUSED || tries == 1000)
            err(1, "cannot connect");
        close(fd);
        usleep(1000);
    }
}

static void fetch(const struct addrinfo *address, const char *request, size_t body_size)
{
    int fd = connect_to(address);
    if (write(fd, request, strlen(request)) != (ssize_t)strlen(request))
        err(1, "cannot write");
    read_response(fd, body_size);
    close(fd);
}

int main(int argc, char **argv)
{
    int proxy = argc == 6 && strcmp(argv[5], "--proxy") == 0;
    if (argc != 5 && !proxy)
        errx(2, "usage: http_client HOST PATH BODY-SIZE COUNT [--proxy]");
    const char *host = argv[1];

    char *request = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&request, &length);
    if (!out)
        err(1, "cannot make the request");
    fprintf(out, "GET %s%s%s HTTP/1.1\r\nHost: %s\r\n", proxy ? "http://" : "", proxy ? host : "",
            argv[2], host);
    struct addrinfo *address = proxy ? use_proxy(out) : look_up(host, "80");
    fputs("Connection: close\r\n\r\n", out);
    if (fclose(out) != 0)
        err(1, "cannot make the request");

    size_t body_size = strtoul(argv[3], NULL, 10);
    for (unsigned long left = strtoul(argv[4], NULL, 10); left > 0; left--)
        fetch(address, request, body_size);
    freeaddrinfo(address);
    free(request);
    return 0;
}
