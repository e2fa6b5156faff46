// Reads a ZIP through PhysicsFS, the way the benchmark's tasks read a pack.
//
//   cc -O2 physfs.c -o physfs -lphysfs                    (Debian: libphysfs-dev)
//   physfs read ZIP | stream ZIP PIECE | seek ZIP PATH | open ZIP PATH
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SEEKS = 32, SEEK_READ = 4096, BUFFER = 32 << 10 };

static unsigned long long bytes;

static void need(int ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "physfs: %s: %s\n", what, PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode()));
    exit(1);
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

// A piece of zero means the whole file at once.
static void read_file(PHYSFS_File *f, size_t piece) {
    if (piece && piece < SEEK_READ) need(PHYSFS_setBuffer(f, BUFFER), "buffer");
    if (!piece) piece = PHYSFS_fileLength(f);
    char *data = malloc(piece + 1);
    PHYSFS_sint64 n;
    while ((n = PHYSFS_readBytes(f, data, piece)) > 0) bytes += n;
    need(n == 0, "read");
    free(data);
}

static PHYSFS_EnumerateCallbackResult visit(void *piece, const char *dir, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", dir, name);
    PHYSFS_File *f = PHYSFS_openRead(path);
    if (f) read_file(f, *(size_t *)piece), PHYSFS_close(f);
    else need(PHYSFS_enumerate(path, visit, piece), path);
    return PHYSFS_ENUM_OK;
}

static void seek_about(PHYSFS_File *f) {
    char data[SEEK_READ];
    for (unsigned long long i = 1; i <= SEEKS; i++) {
        need(PHYSFS_seek(f, i * 2654435761 % (PHYSFS_fileLength(f) - SEEK_READ)), "seek");
        need(PHYSFS_readBytes(f, data, SEEK_READ) == SEEK_READ, "read");
        bytes += SEEK_READ;
    }
}

int main(int argc, char **argv) {
    need(argc >= 3 && PHYSFS_init(argv[0]), "usage: read ZIP | stream ZIP PIECE | seek ZIP PATH | open ZIP PATH");
    double begin = now();
    need(PHYSFS_mount(argv[2], NULL, 1), argv[2]);
    if (argc == 3 || !strcmp(argv[1], "stream")) {
        size_t piece = argc == 3 ? 0 : atol(argv[3]);
        need(PHYSFS_enumerate("", visit, &piece), argv[2]);
    } else {
        PHYSFS_File *f = PHYSFS_openRead(argv[3]);
        need(f != NULL, argv[3]);
        if (!strcmp(argv[1], "seek")) seek_about(f);
        else read_file(f, 0);
    }
    printf("bytes %llu total_ms %.3f\n", bytes, (now() - begin) * 1e3);
}
