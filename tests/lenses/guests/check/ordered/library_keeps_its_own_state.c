// The library guards all that these calls share.
#define _GNU_SOURCE
#include <aio.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static FILE *file;
static DIR *folder;

static void *work(void *unused) {
    char text[64], *line = 0;
    size_t room = 0;
    struct tm parts;
    const time_t now = time(0);
    for (int round = 0; round < 20; round++) {
        strftime(text, sizeof text, "%c", localtime_r(&now, &parts));
        mktime(&parts);
        fprintf(file, "%d %s %s\n", rand(), text, strerror(round));
        rewind(file);
        fscanf(file, "%63s", text);
        getline(&line, &room, file);
        readdir(folder);
        rewinddir(folder);
    }
    free(line);
    return 0;
}

int main(void) {
    pthread_t one, two;
    file = tmpfile();
    folder = opendir("/");
    pthread_create(&one, 0, work, 0);
    pthread_create(&two, 0, work, 0);
    pthread_join(one, 0);
    pthread_join(two, 0);

    static char buffer[8];
    static struct aiocb request = {.aio_buf = buffer, .aio_nbytes = sizeof buffer};
    request.aio_fildes = fileno(file);
    aio_read(&request);
    aio_suspend((const struct aiocb *[]){&request}, 1, 0);
    printf("%d\n", buffer[0] != 0);
    closedir(folder);
    fclose(file);
}
