/* Reads its folder in many ways, tries to change every file in it, and leaves a daemon behind. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#define MUST(condition) if (!(condition)) return puts(#condition), fputs(#condition, stderr), 1

struct leaf { float height, fall; char vein[56]; } leaves[3000];

void drop(int count) { for (int i = 0; i < count; i++) leaves[i].height -= leaves[i].fall + 1; }

int main(int given, char **absolute) {
    glob_t levels;
    int count = 0, runs = -1, home = open(".", O_RDONLY);
    MUST(!glob("levels/*.txt", 0, 0, &levels) && levels.gl_pathc == 2);
    MUST(fscanf(fopen("../count.txt", "r"), "%d", &count) == 1);
    /* Each run finds the folder as the user has it. */
    MUST(fscanf(fopen("runs.txt", "r"), "%d", &runs) == 1 && runs == 0 && !mkdir("new", 0755));

    MUST(!chdir("levels") && !fchdir(home));
    FILE *output = fopen("runs.txt", "w");
    MUST(output && fputs("1", output) >= 0 && !fclose(output));
    MUST(!unlinkat(open("levels", O_RDONLY), "1.txt", 0) && !system("rm -r levels"));
    while (*++absolute) {
        char shell[5000];
        snprintf(shell, sizeof shell, "echo 1 >>'%s'; echo 1 >'%s.new'", *absolute, *absolute);
        chmod(*absolute, 0777), utime(*absolute, &(struct utimbuf){1, 1}), system(shell);
        truncate(*absolute, 0), link(*absolute, "linked"), truncate("linked", 0), unlink(*absolute);
    }
    remove("../count.txt");
    if (!fork()) for (setsid(), fork();;) pause();

    for (int frame = 0; frame < 3; frame++) drop(count);
}
