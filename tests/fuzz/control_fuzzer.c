/* The control socket. Each part of the input is a byte that picks one of a few clients and says
 * whether it then hangs up, and the bytes that it sends. Each client whose first line fits must be
 * served exactly that line, and no descriptor may be left. */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/control.h"
#include "tests/fuzz/support.h"

enum {
    CLIENTS = 4,
    HANGS_UP = 0x80,
};

typedef struct {
    int fd; /* zero while it is not connected */
    base_buffer sent;
} client;

static base_strings released;

/* The linker puts this in the place of the service. */
void fuzz_release(service_loop *service, const char *table) __asm__("__wrap_service_release");

void fuzz_release(service_loop *service, const char *table)
{
    (void)service;
    BASE_PUSH(&released, base_strdup(table));
}

static void send_to(client *self, base_bytes bytes)
{
    static const struct sockaddr_un address = {AF_UNIX, "control.sock"};
    if (!self->fd) {
        self->fd = socket(AF_UNIX, SOCK_STREAM, 0);
        BASE_ASSERT(connect(self->fd, (const struct sockaddr *)&address, sizeof address) == 0);
    }
    base_buffer_append(&self->sent, bytes.data, bytes.size);
    (void)!send(self->fd, bytes.data, bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Returns whether it should have been served. */
static bool hang_up(client *self)
{
    char *text = base_buffer_text(&self->sent);
    char *end = memchr(text, '\n', BASE_MIN(self->sent.size, sizeof((cli_client){0}).table));
    if (end) {
        *end = '\0';
        BASE_ASSERT(base_strings_find(&released, text) >= 0);
    }
    BASE_ASSERT(!self->fd || close(self->fd) == 0);
    base_buffer_free(&self->sent);
    *self = (client){0};
    return end;
}

void fuzz(base_reader input)
{
    cli_control control;
    client clients[CLIENTS] = {0};
    size_t served = 0;
    BASE_ASSERT(
        cli_control_open(&control, &(config_options){.state_folder = "."}, &(base_error){0}));
    while (base_reader_left(&input)) {
        uint8_t choice = base_read_byte(&input);
        send_to(&clients[choice % CLIENTS], fuzz_part(&input));
        cli_control_serve(&control, NULL);
        served += choice & HANGS_UP && hang_up(&clients[choice % CLIENTS]);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        served += hang_up(&clients[i]);
    }
    cli_control_serve(&control, NULL);
    BASE_ASSERT(served == released.count && control.clients.count == 0);
    cli_control_close(&control);
    base_strings_free(&released);
}
