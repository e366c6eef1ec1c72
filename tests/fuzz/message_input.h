/*
 * Makes messages of a fuzzer's input, so that a mutation seldom breaks a length. A line ">TYPE"
 * starts a message. Each further line is a value: "#" and a number, "t" and a text, "b" and bytes,
 * or any other byte and what goes into the body as it is. Byte 0xff stands for a line end.
 */
#ifndef TESTS_FUZZ_MESSAGE_INPUT_H
#define TESTS_FUZZ_MESSAGE_INPUT_H

#include "lib/helper/ipc_message.h"

struct message_input {
    const uint8_t *data;
    size_t size;
};

/* Returns the line's first byte, and puts the others in `rest`. */
static inline uint8_t message_input_line(struct message_input *input, struct buffer *rest)
{
    const uint8_t *end = memchr(input->data, '\n', input->size);
    size_t length = end ? (size_t)(end - input->data) : input->size;
    uint8_t kind = *input->data;
    buffer_truncate(rest, 0);
    for (size_t i = 1; i < length; i++)
        buffer_char(rest, (char)(input->data[i] == 0xff ? '\n' : input->data[i]));
    input->data += length + (end != NULL);
    input->size -= length + (end != NULL);
    return kind;
}

/* Replaces the message with the next one; false at the end. */
static inline bool message_input_next(struct message_input *input, struct ipc_message *message)
{
    cleanup_buffer struct buffer rest = {0};
    ipc_free(message);
    if (input->size == 0)
        return false;
    do {
        uint8_t kind = message_input_line(input, &rest);
        const char *value = buffer_string(&rest);
        if (kind == '>')
            message->type = (uint32_t)strtoul(value, NULL, 10);
        else if (kind == '#')
            ipc_put_number(message, strtoull(value, NULL, 10));
        else if (kind == 't' || kind == 'b')
            ipc_put_bytes(message, value, rest.length + (kind == 't'));
        else
            buffer_add(&message->body, value, rest.length);
    } while (input->size > 0 && *input->data != '>');
    return message->body.length <= IPC_MAX_BYTES;
}

#endif
