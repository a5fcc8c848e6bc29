/* The other programs that come with weft-bench. */
#ifndef BENCH_SUPPORT_PROGRAMS_H
#define BENCH_SUPPORT_PROGRAMS_H

/* The path of one, given as it lies under bench/ in the build tree: "runtimes/weft-sample". Once
 * installed, all lie side by side in libexec/weft. NULL if it is in neither place. The caller
 * frees the path. */
char *program_path(const char *in_build_tree);

/* Any file that lies at `relative` from the running program's folder, or NULL. */
char *path_beside_program(const char *relative);

#endif
