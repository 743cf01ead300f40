#include "storage/process.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"

/* Identifies this boot and PID namespace, within which PIDs are comparable. JSON null if
 * unknown. */
static json_t *name_pid_namespace(void)
{
    base_buffer boot = {0};
    struct stat found;
    bool known =
        base_read_file("/proc/sys/kernel/random/boot_id", BASE_KIB, &boot, &(base_error){0}) &&
        stat("/proc/self/ns/pid", &found) == 0;
    json_t *name = known
                       ? json_sprintf("%.36s/%ju", base_buffer_text(&boot), (uintmax_t)found.st_ino)
                       : json_null();
    base_buffer_free(&boot);
    return name;
}

/* In clock ticks since boot. It is -1 for a zombie, and 0 if /proc does not show the process. */
static int64_t find_start_ticks(pid_t pid)
{
    enum {
        STATE_FIELD = 3,
        START_FIELD = 22
    };
    char *path = base_format("/proc/%d/stat", pid);
    base_buffer line = {0};
    /* The second field is the program's name in brackets, which may have spaces. */
    const char *name_end = base_read_file(path, 4 * BASE_KIB, &line, &(base_error){0})
                               ? strrchr(base_buffer_text(&line), ')')
                               : NULL;
    const char *at = name_end;
    for (int field = STATE_FIELD; at && field <= START_FIELD; field++) {
        at = strchr(at + 1, ' ');
    }
    int64_t ticks = !at ? 0 : name_end[2] == 'Z' ? -1 : strtoll(at, NULL, 10);
    base_buffer_free(&line);
    free(path);
    return ticks;
}

json_t *storage_process_describe(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return json_pack("{so si so sI}", "host", base_json_of_text(host), "pid", getpid(),
                     "pid_namespace", name_pid_namespace(), "start_ticks",
                     (json_int_t)find_start_ticks(getpid()));
}

storage_liveness storage_process_liveness(const json_t *description)
{
    json_t *here = name_pid_namespace();
    bool visible =
        json_is_string(here) && json_equal(here, json_object_get(description, "pid_namespace"));
    json_decref(here);
    pid_t pid = (pid_t)base_json_integer(description, "pid");
    if (!visible || pid <= 0) {
        return STORAGE_LIVENESS_UNKNOWN;
    }
    int64_t ticks = find_start_ticks(pid);
    if (ticks == 0) {
        return kill(pid, 0) != 0 && errno == ESRCH ? STORAGE_DEAD : STORAGE_LIVENESS_UNKNOWN;
    }
    return ticks == base_json_integer(description, "start_ticks") ? STORAGE_ALIVE : STORAGE_DEAD;
}
