#include "agents/host_init/system.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

long must(long result, const char* operation) {
  if (result >= 0) return result;
  fprintf(stderr, "init: %s: %s\n", operation, strerror(errno));
  tcdrain(STDERR_FILENO);
  reboot(RB_AUTOBOOT); /* QEMU exits instead of rebooting. */
  _exit(1);
}

void write_setting(const char* path, const char* value) {
  const int fd = must(open(path, O_WRONLY), path);
  must(write(fd, value, strlen(value)), path);
  close(fd);
}

static void mount_at(const char* folder, const char* type, const char* options) {
  mkdir(folder, 0755);
  must(mount(type, folder, type, 0, options), folder);
}

static void load_modules(void) {
  glob_t modules = {0};
  glob("/modules/*", 0, NULL, &modules);
  for (size_t i = 0; i < modules.gl_pathc; ++i) {
    const char* path = modules.gl_pathv[i];
    const int fd = must(open(path, O_RDONLY), path);
    must(syscall(SYS_finit_module, fd, "", 0), path);
    close(fd);
  }
  globfree(&modules);
}

void set_up_system(void) {
  mount_at("/dev", "devtmpfs", NULL);
  mount_at("/dev/shm", "tmpfs", "size=100%");
  mount_at("/proc", "proc", NULL);
  mount_at("/sys", "sysfs", NULL);
  mount_at("/tmp", "tmpfs", "size=100%");
  write_setting("/proc/sys/vm/overcommit_memory", "1");
  load_modules();
}
