// Preloaded into a workflow's process to break its journal writes, so that the product needs no test hook.
//
//   FAULT_LOG    a file that gains one line per write: the kind of record
//   FAULT_AT     the write to break, counted from 1
//   FAULT_KIND   `whole` or `torn`: write all or half of it, then die by SIGKILL
//                `full`: write half, and from then on answer as a full disk does

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// The agent and git must run unharmed.
__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }

static ssize_t real_write(int fd, const void *bytes, size_t count) { return syscall(SYS_write, fd, bytes, count); }

static int is_under(int fd, const char *folder) {
    char link[32], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, folder);
}

static void log_kind(const char *record) {
    const char *kind = record + strspn(record, "{\"");
    int log = open(getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    real_write(log, kind, strcspn(kind, "\""));
    real_write(log, "\n", 1);
    close(log);
}

ssize_t write(int fd, const void *bytes, size_t count) {
    static int writes;
    static _Atomic int full;
    if (full && is_under(fd, "/.agents/runs/")) {
        errno = ENOSPC;
        return -1;
    }
    if (!is_under(fd, "/journal/")) return real_write(fd, bytes, count);

    log_kind(bytes);
    if (++writes != atoi(getenv("FAULT_AT"))) return real_write(fd, bytes, count);
    const char *kind = getenv("FAULT_KIND");
    ssize_t written = real_write(fd, bytes, strcmp(kind, "whole") == 0 ? count : count / 2);
    full = strcmp(kind, "full") == 0;
    if (!full) kill(getpid(), SIGKILL);
    return written;
}
