#include <stdio.h>

#include "every_field.h"

int main(void) {
    printf("%d evaluated\n", trace_every_field());
    return 0;
}
