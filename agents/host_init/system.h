/* Brings up the emulated host's kernel. */
#pragma once

/* Returns `result` unless it is negative; then names the operation and stops the machine. */
long must(long result, const char* operation);

/* Mounts the file systems and loads the modules in /modules, in name order. */
void set_up_system(void);

void write_setting(const char* path, const char* value);
