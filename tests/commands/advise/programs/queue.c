/* Whole records, moved by assignment and by the C library, in a program that never ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { int due; char kind; double cost[2]; } Job;
typedef struct { Job *jobs; int count; } Queue;

static int by_due(const void *a, const void *b) { return ((const Job *)a)->due - ((const Job *)b)->due; }

void tick(Queue *queue) {
    for (Job *job = queue->jobs; job < queue->jobs + queue->count; job++) job->due -= job->kind, job->cost[1] += 1;
    Job first = queue->jobs[0];
    memmove(queue->jobs, queue->jobs + 1, (queue->count - 1) * sizeof(Job));
    queue->jobs[queue->count - 1] = first;
    queue->jobs = realloc(queue->jobs, (queue->count + 1) * sizeof(Job));
    queue->jobs[queue->count] = (Job){queue->count, 2};
    qsort(queue->jobs, ++queue->count, sizeof(Job), by_due);
}

int main(void) {
    Queue queue;
    if (scanf("%d", &queue.count) != 1) return 1;
    queue.jobs = calloc(queue.count, sizeof(Job));
    for (int i = 0; i < queue.count; i++) queue.jobs[i].due = 7 * i % 1009, queue.jobs[i].kind = i % 3;
    for (;;) tick(&queue), printf("%d\n", queue.jobs[0].due);
}
