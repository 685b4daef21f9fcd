#pragma once

/* A folder that only we can enter, by its absolute path. */
const char *temporary_folder_new(void);
void temporary_folder_remove(const char *path);

const char *absolute_path(const char *path);
